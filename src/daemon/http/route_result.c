/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The routes that give figures: a stored range, and a profile from the running sampler. */
#include "daemon/http/http.h"

#include "report/json_writer.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_PROFILE_SECONDS "30"
#define REPLAY_PATIENCE_SECONDS 2
#define MAX_NOTED_IMAGES 10
/* A range that ends later than this long ago is about the present. */
#define PRESENT_NS (5 * CYC_NS_PER_S)

struct query {
	struct cyc_range range;
	const struct cyc_format *format; /* NULL for a recording */
	struct cyc_report report;
	struct cyc_store *store; /* NULL if the board has none yet */
	struct cyc_parts parts;
	struct cyc_result *result;
	struct cyc_budgets budgets;
};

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
	/* A damaged store is not the client's mistake. */
	return status ? (err->status = CYC_SYSTEM) : 0;
}

static void release(struct query *query)
{
	cyc_result_free(query->result);
	cyc_budgets_release(&query->budgets);
	free(query->parts.items);
	cyc_store_close(query->store);
}

static int replay(struct query *query, const struct cyc_part *part, struct cyc_error *err)
{
	int status = cyc_store_replay(query->store, part, &query->result, err);

	for (size_t i = 0; !status && i < CYC_MIN(query->parts.count, MAX_NOTED_IMAGES); i++) {
		char text[120];
		const struct cyc_event note = { .kind = CYC_EVENT_NOTICE,
						.notice = { CYC_NOTICE_NOTE, text } };

		snprintf(text, sizeof(text), "the range also holds other firmware; image=%.12s shows it",
			 cyc_part_name(&query->parts.items[i]));
		if (&query->parts.items[i] != part)
			status = cyc_result_add(query->result, &note, err);
	}
	return status ? (err->status = CYC_SYSTEM) : cyc_view_check(query->result, query->report.by, err);
}

/* Gives the index of each budget's timing too. */
static int copy_budgets(struct cyc_board *board, struct cyc_budgets *budgets, size_t timings[CYC_MAX_SITES],
			struct cyc_error *err)
{
	int status = 0;

	pthread_mutex_lock(&board->lock);

	const struct cyc_board_config *config = board->config_used ? board->config_used : board->config;

	for (size_t i = 0; !status && i < config->timed_count; i++) {
		if (!config->timed[i].budget)
			continue;
		timings[budgets->count] = i;
		status = cyc_budgets_add(budgets, config->timed[i].budget_text, err);
	}
	pthread_mutex_unlock(&board->lock);
	return status;
}

/* A recording holds no budgets, so it gets a note for each that is not met. */
static int note_budget(struct cyc_result *result, const struct cyc_budget *budget, struct cyc_error *err)
{
	char text[CYC_ERROR_MAX];

	snprintf(text, sizeof(text), "the budget %.1000s is %s: %s", budget->text,
		 cyc_verdict_name(budget->verdict), budget->finding.text);
	return cyc_result_add(
		result, &(struct cyc_event){ CYC_EVENT_NOTICE, .notice = { CYC_NOTICE_NOTE, text } }, err);
}

static int judge_budgets(struct cyc_board *board, struct query *query, bool is_present, struct cyc_error *err)
{
	size_t timings[CYC_MAX_SITES] = { 0 };
	struct cyc_figures now;
	int status = copy_budgets(board, &query->budgets, timings, err);

	cyc_board_figures(board, &now);
	cyc_budgets_judge(&query->budgets, query->result);
	for (size_t i = 0; !status && i < query->budgets.count; i++) {
		struct cyc_budget *budget = &query->budgets.items[i];
		const char *unchecked = now.timed[timings[i]].unchecked;

		if (budget->verdict == CYC_VERDICT_MET && is_present && *unchecked)
			cyc_budget_leave_undecided(
				budget, cyc_phrase("but it is not being checked now: %s", unchecked).text);
		if (budget->verdict != CYC_VERDICT_MET && !query->format)
			status = note_budget(query->result, budget, err);
	}
	query->report.budgets = &query->budgets;
	return status;
}

/* A report that is saved must say what it is about. */
static int describe(struct cyc_board *board, struct query *query, const struct cyc_part *part,
		    struct cyc_error *err)
{
	const bool is_present =
		part == query->parts.items && query->range.until_ns + PRESENT_NS > cyc_clock_wall();
	const int status = cyc_result_set_label(query->result, cyc_phrase("Board %s", board->name).text, err);

	query->report.board = board->name;
	query->report.ended_ns = part->range.until_ns;
	return status ? status : judge_budgets(board, query, is_present, err);
}

static int write_recording(const struct cyc_result *result, FILE *out, struct cyc_error *err)
{
	struct cyc_file file;
	const int status = cyc_result_to_recording(result, &file, err);

	if (!status)
		fwrite(file.bytes, 1, file.size, out);
	free(file.bytes);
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

	const struct cyc_part *part = cyc_parts_choose(&query->parts, prefix);

	if (!part)
		return cyc_reply_error(exchange, MHD_HTTP_NOT_FOUND,
				       "board %s has stored nothing%s in that range", exchange->board->name,
				       query->parts.count ? " of that image" : "");
	if (replay(query, part, &err) || describe(exchange->board, query, part, &err))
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

	if (cyc_exchange_range(exchange, &query.range, &err) || parse_report(exchange, &query, &err))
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
		cyc_json_string(&json, "hash", cyc_part_name(&parts->items[i]));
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
		cyc_exchange_range(exchange, &query.range, &err) || find_parts(exchange->board, &query, &err)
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
