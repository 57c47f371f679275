/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The since and until of a query. */
#include "daemon/http/http.h"

#include "base/units.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DEFAULT_SINCE "1h"
/* A bare number from here on counts seconds since 1970; as an age it would be over 30 years. */
#define FIRST_TIMESTAMP_NS (UINT64_C(1000000000) * CYC_NS_PER_S)

static bool parse_date(const char *text, uint64_t *ns)
{
	struct tm parts = { 0 };
	char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	const double fraction = rest && *rest == '.' ? strtod(rest, &rest) : 0;
	char zone[8];

	/* A '+' in a query arrives as a space. */
	if (!rest || snprintf(zone, sizeof(zone), "%s", rest) >= (int)sizeof(zone))
		return false;
	if (*zone == ' ')
		*zone = '+';
	rest = strptime(zone, "%z", &parts);

	const long east = parts.tm_gmtoff;
	const time_t seconds = timegm(&parts) - east;

	if (!rest || *rest || fraction >= 1 || seconds < 0 || seconds >= INT64_MAX / (int64_t)CYC_NS_PER_S)
		return false;
	*ns = (uint64_t)seconds * CYC_NS_PER_S + (uint64_t)(fraction * 1e9);
	return true;
}

static int parse_time(const char *name, const char *text, uint64_t now_ns, uint64_t *ns,
		      struct cyc_error *err)
{
	uint64_t age_ns = 0;

	if (parse_date(text, ns))
		return 0;
	if (!text[strspn(text, "0123456789.")] && strtod(text, NULL) * 1e9 >= (double)FIRST_TIMESTAMP_NS) {
		*ns = (uint64_t)CYC_MIN(strtod(text, NULL) * 1e9, 9e18);
		return 0;
	}
	if (*text && strcmp(text, "now") != 0 && cyc_parse_duration(text + (*text == '-'), &age_ns, err))
		return cyc_fail(
			err, CYC_INVALID,
			"%s: '%.60s' is not an age such as 15m, a time such as 2030-01-31T12:00:00Z, or "
			"seconds since 1970",
			name, text);
	*ns = now_ns - CYC_MIN(now_ns, age_ns);
	return 0;
}

int cyc_exchange_range(const struct cyc_exchange *exchange, struct cyc_range *range, struct cyc_error *err)
{
	const char *since = cyc_exchange_parameter(exchange, "since");
	const uint64_t now_ns = cyc_clock_wall();
	int status = parse_time("since", *since ? since : DEFAULT_SINCE, now_ns, &range->since_ns, err);

	if (!status)
		status = parse_time("until", cyc_exchange_parameter(exchange, "until"), now_ns,
				    &range->until_ns, err);
	if (!status && range->since_ns >= range->until_ns)
		return cyc_fail(err, CYC_INVALID,
				"since (" DEFAULT_SINCE " by default) must be earlier than until");
	if (!status && range->until_ns - range->since_ns > CYC_MAX_RANGE_NS)
		return cyc_fail(err, CYC_INVALID, "a range spans 366 days at most");
	return status;
}
