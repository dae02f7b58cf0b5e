/* What one client or user can make the daemon spend. proto/wire/protocol.h limits each request. */
#pragma once

/* The same as systemd's Varlink servers allow. A low RLIMIT_NOFILE lowers both. */
#define CONNECTIONS_MAX 4096
#define CONNECTIONS_PER_UID_MAX 1024
/* Clients may not take these descriptors, which are for scans, probes and each GPU's sensors. */
#define DESCRIPTORS_RESERVED 256

/* The bytes of unanswered requests and unsent replies. Past either, a slow client is dropped. */
#define QUEUED_BYTES_PER_UID_MAX (6 << 20)
#define QUEUED_BYTES_MAX (12 << 20)
/* Past either, requests are read only a little ahead, and answered only as replies are taken. */
#define THROTTLE_BYTES_PER_UID (1 << 20)
#define THROTTLE_BYTES (2 << 20)

/* How long a client may take from a request's first byte to its newline. */
#define REQUEST_DEADLINE_MS 10000
/* How long a reply may wait for room in the client's socket. */
#define REPLY_DEADLINE_MS 30000

/* A single request up to this size does not wait behind its user's pipelines and batches. */
#define PROMPT_REQUEST_BYTES 2048
/* How much of one pass of the loop may go to answering requests, and to accepting connections. */
#define ANSWER_SLICE_US 200
#define ACCEPT_SLICE_US 500

/* Refusals are logged no more often than this, so that no client can flood the journal. */
#define LOG_INTERVAL_MS 30000
