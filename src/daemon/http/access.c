/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may ask. A browser sends requests for any page that its user opens, also to loopback. */
#include "daemon/http/http.h"

#include "daemon/peer.h"

#include <nettle/memops.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BEARER "Bearer "

/* A page whose own name has been pointed at 127.0.0.1 still sends that name. */
static bool names_loopback(const char *host)
{
	struct cyc_address address;
	struct cyc_error err;

	return host[strspn(host, "0123456789")] && !cyc_address_parse(host, &address, &err) &&
	       cyc_address_is_loopback(&address);
}

static bool is_from_another_page(const struct cyc_exchange *exchange, const struct cyc_route *route)
{
	const char *origin = cyc_exchange_header(exchange, "Origin");
	const char *site = cyc_exchange_header(exchange, "Sec-Fetch-Site");
	const char *authority = strstr(origin, "://");

	if (*origin && (!authority || strcasecmp(authority + 3, cyc_exchange_header(exchange, "Host")) != 0))
		return true;
	/* An image or a link has no Origin. A link may lead to the status page. */
	return *site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
	       !(route && route->is_public);
}

static bool bears(const char *authorization, const char *token)
{
	if (strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
		return false;

	const char *given = authorization + strlen(BEARER);

	given += strspn(given, " ");
	return strlen(given) == strlen(token) && memeql_sec(given, token, strlen(token));
}

/* With a token, the daemon's own user needs it too, since a reverse proxy may run as that user. */
static bool is_trusted_user(const struct cyc_exchange *exchange, const struct cyc_admission *access)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	uid_t user;

	if (!info || !cyc_peer_user(info->connect_fd, &user))
		return false;
	if (!*access->token && (user == geteuid() || user == 0))
		return true;
	return access->has_group && cyc_user_is_in_group(user, access->group);
}

static unsigned check_token(const struct cyc_exchange *exchange, const struct cyc_admission *access,
			    struct cyc_error *err)
{
	const char *authorization = cyc_exchange_header(exchange, "Authorization");

	if (*authorization ? bears(authorization, access->token)
			   : names_loopback(cyc_exchange_header(exchange, "Host")) &&
				     is_trusted_user(exchange, access))
		return 0;
	cyc_error_set(err, CYC_INVALID, *authorization ? "the token is wrong" : "the daemon needs a token");
	return MHD_HTTP_UNAUTHORIZED;
}

static unsigned check_user(const struct cyc_exchange *exchange, const struct cyc_admission *access,
			   struct cyc_error *err)
{
	if (is_trusted_user(exchange, access))
		return 0;
	cyc_error_set(err, CYC_INVALID, "the daemon is closed to other users; %s",
		      access->has_group
			      ? "join the group that 'group' names in its configuration"
			      : "its owner can let a group in, with 'group' in its configuration or --group");
	return MHD_HTTP_FORBIDDEN;
}

unsigned cyc_access_check(const struct cyc_exchange *exchange, const struct cyc_route *route,
			  struct cyc_error *err)
{
	const struct cyc_admission access = cyc_fleet_access(exchange->server->fleet);

	if (!*access.token && !names_loopback(cyc_exchange_header(exchange, "Host"))) {
		cyc_error_set(
			err, CYC_INVALID,
			"without a token_file, the daemon answers only to localhost and loopback addresses");
		return MHD_HTTP_FORBIDDEN;
	}
	if (is_from_another_page(exchange, route)) {
		cyc_error_set(err, CYC_INVALID, "the daemon takes no request from another site's page");
		return MHD_HTTP_FORBIDDEN;
	}
	if (route && (route->is_public || (route->is_open_locally && !*access.token)))
		return 0;
	return *access.token ? check_token(exchange, &access, err) : check_user(exchange, &access, err);
}
