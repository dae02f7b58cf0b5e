/*
 * Shares connections and memory among users. This only keeps count and decides; closing a
 * connection is up to the caller.
 */
#pragma once

#include "proto/util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct quota;
struct account; /* of one connection */

/* What a connection holds, and how it behaves. Times are in milliseconds on the loop's clock. */
struct account_usage {
	size_t bytes;
	uint64_t active_at;  /* when it connected or was last answered */
	uint64_t stalled_at; /* since when we have been waiting for its client; or 0 */
	bool subscribed;
};

/* @descriptors is how many the whole process may have open. */
struct quota *quota_new(size_t descriptors);
void quota_free(struct quota *quota); /* once all accounts are closed */

/* The descriptors that are neither for connections nor in the reserve. */
size_t quota_spare_descriptors(const struct quota *quota);

/*
 * Returns 0 if @uid may have another connection, or else -EBUSY. *displaced is set to the owner of
 * an account that has to be closed to make room, or to NULL.
 */
int quota_admit(const struct quota *quota, uid_t uid, void **displaced, struct error *err);

struct account *account_open(struct quota *quota, uid_t uid, void *owner);
void account_close(struct account *account);
void account_update(struct account *account, const struct account_usage *usage);

/* Whether the connection should leave in its socket what can stay there, at some cost in speed. */
bool account_is_throttled(const struct account *account);

/*
 * If @account's user, or all users together, hold too much memory, returns the owner of the account
 * that should be closed for it, which may be this one. Otherwise returns NULL.
 */
void *account_find_victim(const struct account *account, uint64_t now);
