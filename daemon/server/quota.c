#include "daemon/server/quota.h"

#include "daemon/server/budget.h"
#include "proto/util/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#define ROOT 0

struct account {
	TAILQ_ENTRY(account) link;
	struct user *user;
	void *owner;
	struct account_usage usage;
};

/* A user exists while it has an account. */
struct user {
	LIST_ENTRY(user) link;
	struct quota *quota;
	uid_t uid;
	TAILQ_HEAD(, account) accounts;
	size_t count, bytes;
};

struct quota {
	LIST_HEAD(, user) users; /* the latest first */
	size_t count, bytes;
	size_t count_max, count_per_user_max;
	size_t spare_descriptors;
};

struct quota *quota_new(size_t descriptors)
{
	struct quota *quota = xcalloc(1, sizeof(*quota));
	size_t reserved = MIN(descriptors * 3 / 4, DESCRIPTORS_RESERVED);

	quota->count_max = MIN(CONNECTIONS_MAX, descriptors - reserved);
	quota->count_per_user_max = MIN(CONNECTIONS_PER_UID_MAX, quota->count_max / 2);
	quota->spare_descriptors = descriptors - reserved - quota->count_max;
	return quota;
}

void quota_free(struct quota *quota)
{
	free(quota);
}

size_t quota_spare_descriptors(const struct quota *quota)
{
	return quota->spare_descriptors;
}

static struct user *find_user(const struct quota *quota, uid_t uid)
{
	struct user *user;

	LIST_FOREACH(user, &quota->users, link)
		if (user->uid == uid)
			break;
	return user;
}

/* In a tie this is the user who came first, and root only if there is no other. */
static const struct user *user_with_most_accounts(const struct quota *quota)
{
	const struct user *user, *most = LIST_FIRST(&quota->users);

	LIST_FOREACH(user, &quota->users, link)
		if (user->count > most->count || (user->count == most->count && user->uid != ROOT))
			most = user;
	return most;
}

/* Its client has probably leaked it. Subscribers are quiet by nature, so they are chosen last. */
static const struct account *longest_idle_account(const struct user *user)
{
	const struct account *account, *idlest = TAILQ_FIRST(&user->accounts);

	TAILQ_FOREACH(account, &user->accounts, link) {
		const struct account_usage *a = &account->usage, *b = &idlest->usage;

		if (a->subscribed == b->subscribed ? a->active_at < b->active_at : b->subscribed)
			idlest = account;
	}
	return idlest;
}

int quota_admit(const struct quota *quota, uid_t uid, void **displaced, struct error *err)
{
	const struct user *user = find_user(quota, uid), *most;
	bool is_limited = user && uid != ROOT;

	*displaced = NULL;
	if (is_limited && user->count >= quota->count_per_user_max)
		return error_set(err, -EBUSY,
				 "too many connections: the limit is %zu for each user; close some",
				 quota->count_per_user_max);
	if (quota->count < quota->count_max)
		return 0;
	/*
	 * All connections are taken, so the user with the most gives one up: for root, for a user
	 * who has fewer, and for any user who has none. Without that last rule, one person with
	 * thousands of subordinate UIDs could lock everyone else out.
	 */
	most = user_with_most_accounts(quota);
	if (is_limited && most->count <= user->count + 1)
		return error_set(err, -EBUSY,
				 "too many connections: the limit is %zu; try again later",
				 quota->count_max);
	*displaced = longest_idle_account(most)->owner;
	return 0;
}

struct account *account_open(struct quota *quota, uid_t uid, void *owner)
{
	struct account *account = xmalloc(sizeof(*account));
	struct user *user = find_user(quota, uid);

	if (!user) {
		user = xmalloc(sizeof(*user));
		*user = (struct user){ .quota = quota, .uid = uid };
		TAILQ_INIT(&user->accounts);
		LIST_INSERT_HEAD(&quota->users, user, link);
	}
	*account = (struct account){ .user = user, .owner = owner };
	TAILQ_INSERT_TAIL(&user->accounts, account, link);
	user->count++;
	quota->count++;
	return account;
}

void account_close(struct account *account)
{
	struct user *user = account->user;

	account_update(account, &(struct account_usage){ 0 });
	TAILQ_REMOVE(&user->accounts, account, link);
	free(account);
	user->quota->count--;
	if (!--user->count) {
		LIST_REMOVE(user, link);
		free(user);
	}
}

void account_update(struct account *account, const struct account_usage *usage)
{
	account->user->bytes += usage->bytes - account->usage.bytes;
	account->user->quota->bytes += usage->bytes - account->usage.bytes;
	account->usage = *usage;
}

bool account_is_throttled(const struct account *account)
{
	const struct user *user = account->user;

	return user->bytes > THROTTLE_BYTES_PER_UID || user->quota->bytes > THROTTLE_BYTES;
}

/* The cost of an account is its bytes, times how long its client has kept us waiting. */
static const struct account *costliest_account(const struct user *user, uint64_t now)
{
	const struct account *account, *costliest = TAILQ_FIRST(&user->accounts);
	uint64_t highest = 0;

	TAILQ_FOREACH(account, &user->accounts, link) {
		const struct account_usage *usage = &account->usage;
		uint64_t waited_ms = usage->stalled_at ? now - usage->stalled_at + 1 : 0;
		uint64_t cost = usage->bytes * (waited_ms + 1);

		if (cost >= highest) {
			highest = cost;
			costliest = account;
		}
	}
	return costliest;
}

static const struct user *user_with_most_bytes(const struct quota *quota)
{
	const struct user *user, *most = LIST_FIRST(&quota->users);

	LIST_FOREACH(user, &quota->users, link)
		if (user->bytes > most->bytes)
			most = user;
	return most;
}

void *account_find_victim(const struct account *account, uint64_t now)
{
	const struct user *user = account->user;

	if (user->bytes > QUEUED_BYTES_PER_UID_MAX)
		return costliest_account(user, now)->owner;
	if (user->quota->bytes > QUEUED_BYTES_MAX)
		return costliest_account(user_with_most_bytes(user->quota), now)->owner;
	return NULL;
}
