/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may ask. A browser sends requests for any page that its user opens, also to loopback. */
#include "daemon/http.h"

#include <nettle/memops.h>
#include <string.h>
#include <strings.h>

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

unsigned cyc_access_check(const struct cyc_exchange *exchange, const struct cyc_route *route,
			  struct cyc_error *err)
{
	const char *authorization = cyc_exchange_header(exchange, "Authorization");
	char token[CYC_MAX_TOKEN + 1];

	cyc_fleet_token(exchange->server->fleet, token);
	if (!*token && !names_loopback(cyc_exchange_header(exchange, "Host"))) {
		cyc_error_set(
			err, CYC_INVALID,
			"without a token_file, the daemon answers only to localhost and loopback addresses");
		return MHD_HTTP_FORBIDDEN;
	}
	if (is_from_another_page(exchange, route)) {
		cyc_error_set(err, CYC_INVALID, "the daemon takes no request from another site's page");
		return MHD_HTTP_FORBIDDEN;
	}
	if (*token && !(route && route->is_public) && !bears(authorization, token)) {
		cyc_error_set(err, CYC_INVALID,
			      *authorization ? "the token is wrong" : "the daemon needs a token");
		return MHD_HTTP_UNAUTHORIZED;
	}
	return 0;
}
