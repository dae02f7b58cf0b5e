#include "client/exporter/listen.h"

#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

static int listen_at(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), r;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
		return fd;
	r = -errno;
	close(fd);
	return r;
}

static int listen_on(const char *host, const char *port, struct error *err)
{
	static const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV,
					       .ai_socktype = SOCK_STREAM };
	struct addrinfo *list;
	int r = getaddrinfo(host, port, &hints, &list);

	if (r)
		return error_set(err, -ENXIO, "%s", gai_strerror(r));
	r = -EADDRNOTAVAIL;
	for (const struct addrinfo *address = list;
	     address && (r == -EADDRNOTAVAIL || r == -EAFNOSUPPORT); address = address->ai_next)
		r = listen_at(address);
	freeaddrinfo(list);
	return r < 0 ? error_set(err, r, "%s", strerror(-r)) : r;
}

/* Sets @host and returns the port, or returns NULL if @address is malformed. */
static const char *split_address(const char *address, char host[NI_MAXHOST])
{
	const char *colon = strrchr(address, ':');
	int len = colon ? (int)(colon - address) : 0;
	int brackets = len > 2 && address[0] == '[' && colon[-1] == ']';
	uint64_t port;

	if (!colon || len >= NI_MAXHOST || !text_to_u64(colon + 1, 10, &port) || port > UINT16_MAX)
		return NULL;
	snprintf(host, NI_MAXHOST, "%.*s", len - 2 * brackets, address + brackets);
	return strpbrk(host, brackets ? "[]" : "[]:") ? NULL : colon + 1;
}

int listen_open(const char *address, struct error *err)
{
	char host[NI_MAXHOST];
	const char *port = split_address(address, host);
	int r;

	if (!port)
		return error_set(err, -EINVAL,
				 "--listen takes HOST:PORT, such as 127.0.0.1:9496 or [::1]:9496, "
				 "not '%.64s'",
				 address);
	r = listen_on(*host ? host : "::", port, err);
	if (r == -EAFNOSUPPORT && !*host)
		r = listen_on("0.0.0.0", port, err);
	if (r < 0)
		error_format(err, "cannot listen on %s: %s; choose another with --listen", address,
			     err->message);
	return r;
}

void listen_log(int fd)
{
	struct sockaddr_storage address = { 0 };
	char host[NI_MAXHOST], port[NI_MAXSERV];
	socklen_t len = sizeof(address);

	if (getsockname(fd, (struct sockaddr *)&address, &len) == 0 &&
	    address.ss_family != AF_UNIX &&
	    getnameinfo((struct sockaddr *)&address, len, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) == 0)
		log_info(strchr(host, ':') ? "listening on [%s]:%s" : "listening on %s:%s", host,
			 port);
}
