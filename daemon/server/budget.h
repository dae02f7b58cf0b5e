/* What one client or user can make the daemon spend. proto/wire/protocol.h limits each request. */
#pragma once

/* As systemd's Varlink servers allow. A low RLIMIT_NOFILE lowers both. */
#define CONNECTIONS_MAX 4096
#define CONNECTIONS_PER_UID_MAX 1024
/* Descriptors that clients may not take: for scans, probes and each GPU's sensors. */
#define DESCRIPTORS_RESERVED 256

/* Unanswered requests and unsent replies. Past either, the slowest client is dropped. */
#define QUEUED_BYTES_PER_UID_MAX (6 << 20)
#define QUEUED_BYTES_MAX (12 << 20)
/* Past either, requests are read only a little ahead, and answered only as replies are taken. */
#define TIGHT_BYTES_PER_UID (1 << 20)
#define TIGHT_BYTES (2 << 20)

/* From a request's first byte to its newline. */
#define REQUEST_DEADLINE_MS 10000
/* For which a reply may wait for room in the client's socket. */
#define REPLY_DEADLINE_MS 30000

/* A lone request up to this size is answered as it arrives; any other takes its turn. */
#define PROMPT_REQUEST_BYTES 2048
/* Of one pass of the loop: for a user's prompt requests, all queued ones, and new connections. */
#define PROMPT_SLICE_US 250
#define QUEUE_SLICE_US 200
#define ACCEPT_SLICE_US 500

/* Refusals are logged no more often than this, so that no client can flood the journal. */
#define LOG_INTERVAL_MS 30000
