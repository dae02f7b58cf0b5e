/* The constants of the wire protocol; see gpuinfo-protocol(7). libgpuinfo needs only this. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SOCKET_DEFAULT "/run/gpuinfo/gpuinfo.sock"
#define SCHEMA_VERSION 1

#define KFD_DEVICE "/dev/kfd"
#define RENDER_NODE_PREFIX "/dev/dri/renderD"

/* This is room for 1000 target IDs in their longest spelling. */
#define REQUEST_BYTES_MAX 65536
/* A batch of the deepest params nests 5 levels. */
#define REQUEST_DEPTH_MAX 16
/* Bounds the time for which one request's parsing holds up the others, to about a millisecond. */
#define REQUEST_VALUES_MAX 4096
#define BATCH_MAX 512
/* These limit the terms of `where`, and the values in all of them together. */
#define WHERE_TERMS_MAX 64
#define WHERE_VALUES_MAX 512
/* Each processor in each of its feature settings comes to under 200. */
#define TARGETS_MAX 1024
/* Eight GPUs of eight partitions are 64. */
#define GPUS_MAX 1024
/* The whole inventory of GPUS_MAX GPUs is under 5 MiB. */
#define REPLY_BYTES_MAX (32 << 20)

/* Every reply has this prefix, its id, and then "result" or "error". libgpuinfo relies on that. */
#define REPLY_PREFIX "{\"jsonrpc\":\"2.0\",\"id\":"
#define RESULT_KEY ",\"result\":"

enum rpc_code {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_INTERNAL_ERROR = -32603,
	RPC_LIMIT = -32000,	  /* the request is past a limit */
	RPC_NOT_KNOWN = -32001,	  /* a probe is due, or has failed */
	RPC_BUSY = -32002,	  /* too many connections */
	RPC_NOT_ALLOWED = -32003, /* the method is not for this user */
};

static const struct {
	enum rpc_code code;
	int error;
} rpc_errnos[] = {
	{ RPC_INVALID_PARAMS, EINVAL },
	{ RPC_PARSE_ERROR, EINVAL },
	{ RPC_INVALID_REQUEST, EINVAL },
	{ RPC_METHOD_NOT_FOUND, EOPNOTSUPP },
	{ RPC_LIMIT, E2BIG },
	{ RPC_NOT_KNOWN, ENODATA },
	{ RPC_BUSY, EBUSY },
	{ RPC_NOT_ALLOWED, EPERM },
};

static inline int rpc_code_to_errno(long long code)
{
	for (size_t i = 0; i < sizeof(rpc_errnos) / sizeof(rpc_errnos[0]); i++)
		if (rpc_errnos[i].code == code)
			return -rpc_errnos[i].error;
	return -EREMOTEIO;
}

static inline enum rpc_code rpc_code_from_errno(int error)
{
	for (size_t i = 0; i < sizeof(rpc_errnos) / sizeof(rpc_errnos[0]); i++)
		if (rpc_errnos[i].error == -error)
			return rpc_errnos[i].code;
	return RPC_INTERNAL_ERROR;
}

/* Returns @chosen, else $GPUINFO_SOCKET, else the default. */
static inline const char *socket_path(const char *chosen)
{
	const char *path = chosen ? chosen : secure_getenv("GPUINFO_SOCKET");

	return path && *path ? path : SOCKET_DEFAULT;
}

#define SOCKET_PATH_MAX (sizeof(((struct sockaddr_un *)0)->sun_path) - 1)
#define SOCKET_TOO_LONG "the socket path is too long: %zu bytes, of at most %zu"

/* Refuses a path that does not fit, which the kernel would cut short. */
static inline int socket_address(const char *path, struct sockaddr_un *out)
{
	if (strlen(path) > SOCKET_PATH_MAX)
		return -ENAMETOOLONG;
	*out = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(out->sun_path, path, strlen(path));
	return 0;
}
