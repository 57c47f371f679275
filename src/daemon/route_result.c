/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The routes that give figures: a stored range, and a profile from the running sampler. */
#include "daemon/http.h"

#include "report/json_writer.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_SINCE "1h"
#define DEFAULT_PROFILE_SECONDS "30"
#define REPLAY_PATIENCE_SECONDS 2
/* A bare number from here on counts seconds since 1970; as an age it would be over 30 years. */
#define FIRST_TIMESTAMP_NS (UINT64_C(1000000000) * CYC_NS_PER_S)
#define MAX_NOTED_IMAGES 10

struct query {
	struct cyc_range range;
	const struct cyc_format *format; /* NULL for a recording */
	struct cyc_report report;
	struct cyc_store *store; /* NULL if the board has none yet */
	struct cyc_parts parts;
	struct cyc_result *result;
};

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

static int parse_range(const struct cyc_exchange *exchange, struct cyc_range *range, struct cyc_error *err)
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

static int parse_report(const struct cyc_exchange *exchange, struct query *query, struct cyc_error *err)
{
	const char *format = cyc_exchange_parameter(exchange, "format");
	const char *by = cyc_exchange_parameter(exchange, "by");
	const char *calls = cyc_exchange_parameter(exchange, "calls");
	int status = strcmp(format, "cyc") == 0
			     ? 0
			     : cyc_format_find(*format ? format : "json", &query->format, err);

	if (!status && *by)
		status = cyc_view_find(by, &query->report.by, err);
	query->report.without_calls = strcmp(calls, "yes") != 0;
	if (!status && *calls && query->report.without_calls && strcmp(calls, "no") != 0)
		return cyc_fail(err, CYC_INVALID, "calls: '%.60s' is neither yes nor no", calls);
	return status;
}

static int find_parts(const struct cyc_board *board, struct query *query, struct cyc_error *err)
{
	if (access(board->history_path, F_OK) != 0)
		return 0;

	int status = cyc_store_open(board->history_path, CYC_STORE_READ, &query->store, err);

	if (!status)
		status = cyc_store_parts(query->store, query->range, &query->parts, err);
	/* A damaged store is not the client's slip. */
	return status ? (err->status = CYC_SYSTEM) : 0;
}

static void release(struct query *query)
{
	cyc_result_free(query->result);
	free(query->parts.items);
	cyc_store_close(query->store);
}

static const char *hash_of(const struct cyc_part *part)
{
	return *part->hash ? part->hash : "none";
}

static const struct cyc_part *choose_part(const struct cyc_parts *parts, const char *prefix)
{
	for (size_t i = 0; i < parts->count; i++) {
		if (strncasecmp(hash_of(&parts->items[i]), prefix, strlen(prefix)) == 0)
			return &parts->items[i];
	}
	return NULL;
}

static int replay(struct query *query, const struct cyc_part *part, struct cyc_error *err)
{
	int status = cyc_store_replay(query->store, part, &query->result, err);

	for (size_t i = 0; !status && i < CYC_MIN(query->parts.count, MAX_NOTED_IMAGES); i++) {
		char text[120];
		const struct cyc_event note = { .kind = CYC_EVENT_NOTICE,
						.notice = { CYC_NOTICE_NOTE, text } };

		snprintf(text, sizeof(text), "the range also holds other firmware; image=%.12s shows it",
			 hash_of(&query->parts.items[i]));
		if (&query->parts.items[i] != part)
			status = cyc_result_add(query->result, &note, err);
	}
	return status ? (err->status = CYC_SYSTEM) : cyc_view_check(query->result, query->report.by, err);
}

static int write_recording(const struct cyc_result *result, FILE *out, struct cyc_error *err)
{
	struct cyc_store *store = NULL;
	void *bytes = NULL;
	size_t size = 0;
	int status = cyc_store_new(&store, err);

	if (!status)
		status = cyc_store_add(store, result, err);
	if (!status)
		status = cyc_store_to_bytes(store, &bytes, &size, err);
	if (!status)
		fwrite(bytes, 1, size, out);
	free(bytes);
	cyc_store_close(store);
	return status;
}

static int write_result(void *context, FILE *out, struct cyc_error *err)
{
	struct query *query = context;

	query->report.result = query->result;
	return query->format ? cyc_report_write(&query->report, query->format, out, err)
			     : write_recording(query->result, out, err);
}

static enum MHD_Result answer_query(struct cyc_exchange *exchange, struct query *query)
{
	const char *prefix = cyc_exchange_parameter(exchange, "image");
	struct cyc_error err;

	if (find_parts(exchange->board, query, &err))
		return cyc_reply_failure(exchange, &err);

	const struct cyc_part *part = choose_part(&query->parts, prefix);

	if (!part)
		return cyc_reply_error(exchange, MHD_HTTP_NOT_FOUND,
				       "board %s has stored nothing%s in that range", exchange->board->name,
				       query->parts.count ? " of that image" : "");
	if (replay(query, part, &err))
		return cyc_reply_failure(exchange, &err);
	return cyc_reply_written(exchange,
				 query->format ? query->format->media_type : "application/vnd.sqlite3",
				 write_result, query);
}

static enum MHD_Result get_result(struct cyc_exchange *exchange)
{
	struct query query = { 0 };
	struct cyc_error err;
	struct timespec until;

	if (parse_range(exchange, &query.range, &err) || parse_report(exchange, &query, &err))
		return cyc_reply_failure(exchange, &err);
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += REPLAY_PATIENCE_SECONDS;
	if (sem_timedwait(&exchange->server->replays, &until) != 0)
		return cyc_reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
				       "the daemon is adding up too many ranges at once");

	const enum MHD_Result result = answer_query(exchange, &query);

	release(&query);
	sem_post(&exchange->server->replays);
	return result;
}

static int write_images(void *context, FILE *out, struct cyc_error *err)
{
	const struct cyc_parts *parts = context;
	struct cyc_json json = { .out = out };

	(void)err;
	cyc_json_open(&json, NULL, '{');
	cyc_json_open(&json, "images", '[');
	for (size_t i = 0; i < parts->count; i++) {
		cyc_json_open_flat(&json, NULL, '{');
		cyc_json_string(&json, "hash", hash_of(&parts->items[i]));
		cyc_json_count(&json, "since_ms", parts->items[i].range.since_ns / CYC_NS_PER_MS);
		cyc_json_count(&json, "until_ms", parts->items[i].range.until_ns / CYC_NS_PER_MS);
		cyc_json_close(&json, '}');
	}
	cyc_json_close(&json, ']');
	cyc_json_close(&json, '}');
	return 0;
}

static enum MHD_Result get_images(struct cyc_exchange *exchange)
{
	struct query query = { 0 };
	struct cyc_error err;
	const enum MHD_Result result =
		parse_range(exchange, &query.range, &err) || find_parts(exchange->board, &query, &err)
			? cyc_reply_failure(exchange, &err)
			: cyc_reply_written(exchange, "application/json", write_images, &query.parts);

	release(&query);
	return result;
}

static enum MHD_Result get_profile(struct cyc_exchange *exchange)
{
	const char *given = cyc_exchange_parameter(exchange, "seconds");
	struct query query = { 0 };
	struct cyc_error err;
	uint64_t seconds;

	if (cyc_fleet_find(exchange->server->fleet, cyc_exchange_parameter(exchange, "board"),
			   &exchange->board, &err))
		return cyc_reply_error(exchange, MHD_HTTP_NOT_FOUND, "%s", err.message);
	if (cyc_parse_integer(*given ? given : DEFAULT_PROFILE_SECONDS, 1, CYC_MAX_PROFILE_SECONDS, &seconds,
			      &err))
		return cyc_reply_error(exchange, MHD_HTTP_BAD_REQUEST, "seconds: %s", err.message);
	MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
				  (unsigned)seconds + CYC_IDLE_SECONDS);

	const enum MHD_Result result =
		cyc_format_find("pprof", &query.format, &err) ||
				cyc_board_profile(exchange->board, seconds * CYC_NS_PER_S, cyc_exchange_gone,
						  exchange, &query.result, &err)
			? cyc_reply_failure(exchange, &err)
			: cyc_reply_written(exchange, "application/octet-stream", write_result, &query);

	release(&query);
	return result;
}

const struct cyc_route cyc_result_routes[] = {
	{ "GET", "/result", get_result, .parameters = " since until format image by calls ",
	  .of_board = true },
	{ "GET", "/images", get_images, .parameters = " since until ", .of_board = true },
	{ "GET", "/debug/pprof/profile", get_profile, .is_long = true },
	{ 0 },
};
