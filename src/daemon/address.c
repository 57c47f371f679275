/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/config.h"

#include "base/text.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_PORT 9763
#define LOOPBACK_NETWORK 127

static bool set_host(const char *host, uint16_t port, struct cyc_address *address)
{
	memset(address, 0, sizeof(*address));
	if (*host == '[') {
		address->v6.sin6_family = AF_INET6;
		address->v6.sin6_port = htons(port);
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
	}
	address->v4.sin_family = AF_INET;
	address->v4.sin_port = htons(port);
	return inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host,
			 &address->v4.sin_addr) == 1;
}

int cyc_address_parse(const char *text, struct cyc_address *address, struct cyc_error *err)
{
	const bool only_port = *text && !text[strspn(text, "0123456789")];
	const size_t length = only_port ? 0 : strcspn(text, *text == '[' ? "]" : ":");
	const bool closed = *text == '[' && text[length] == ']';
	const char *rest = text + length + closed;
	char host[INET6_ADDRSTRLEN + 2] = "localhost";
	uint64_t port = DEFAULT_PORT;
	bool good =
		length < sizeof(host) && (closed || *text != '[') && (only_port || !*rest || *rest == ':');

	if (good && !only_port)
		cyc_text_copy(host, length + 1, text);
	if (good && *rest)
		good = cyc_parse_integer(rest + !only_port, 0, UINT16_MAX, &port, err) == 0;
	if (!good || !set_host(host, (uint16_t)port, address))
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not an address such as 127.0.0.1:9763, [::1]:9763 or 0.0.0.0:9763",
				text);
	return 0;
}

struct cyc_address_text cyc_address_format(const struct cyc_address *address)
{
	struct cyc_address_text text;
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		snprintf(text.text, sizeof(text.text), "[%s]:%u",
			 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
			 ntohs(address->v6.sin6_port));
	else
		snprintf(text.text, sizeof(text.text), "%s:%u",
			 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
			 ntohs(address->v4.sin_port));
	return text;
}

bool cyc_address_is_loopback(const struct cyc_address *address)
{
	if (address->any.sa_family == AF_INET6)
		return memcmp(&address->v6.sin6_addr, &in6addr_loopback, sizeof(in6addr_loopback)) == 0;
	return ntohl(address->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
}
