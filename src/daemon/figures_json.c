/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/figures.h"

#include "report/json_writer.h"
#include "result/names.h"

#include <time.h>

static void put_text(struct cyc_json *json, const char *key, const char *text)
{
	cyc_json_string(json, key, *text ? text : NULL);
}

static void put_time(struct cyc_json *json, const char *key, uint64_t ns)
{
	const time_t seconds = (time_t)(ns / CYC_NS_PER_S);
	struct tm parts;
	char text[32];

	if (ns && gmtime_r(&seconds, &parts) && strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts))
		cyc_json_string(json, key, text);
}

static void put_timings(const struct cyc_figures *figures, struct cyc_json *json)
{
	cyc_json_open(json, "timings", '[');
	for (size_t i = 0; i < figures->timed_count; i++) {
		const struct cyc_timed_figures *timed = &figures->timed[i];

		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "name", timed->name);
		if (timed->method != CYC_METHOD_AUTO)
			cyc_json_string(json, "method", cyc_method_name(timed->method));
		cyc_json_count(json, "count", timed->count);
		cyc_json_count(json, "dropped", cyc_drops_total(timed->drops));
		if (timed->is_irq && !timed->is_period && timed->count) {
			cyc_json_count(json, "worst", timed->rhythm.worst);
			cyc_json_count(json, "missed_periods", timed->rhythm.missed);
		}
		if (timed->budget) {
			cyc_json_count(json, "over_budget", timed->over_budget);
			cyc_json_bool(json, "budget_checked", !*timed->unchecked);
		}
		put_text(json, "budget_error", timed->unchecked);
		put_text(json, "error", timed->error);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

static void put_gauges(const struct cyc_figures *figures, struct cyc_json *json)
{
	cyc_json_open(json, "variables", '[');
	for (size_t i = 0; i < figures->gauge_count; i++) {
		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "name", figures->gauges[i].name);
		if (figures->gauges[i].has_value)
			cyc_json_number(json, "last", figures->gauges[i].value);
		put_text(json, "error", figures->gauges[i].error);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

void cyc_figures_write_json(const struct cyc_figures *figures, struct cyc_json *json)
{
	cyc_json_open(json, NULL, '{');
	cyc_json_string(json, "name", figures->name);
	cyc_json_string(json, "state", cyc_board_state_name(figures->state));
	put_time(json, "since", figures->state_since_ns);
	put_text(json, "error", figures->error);
	put_text(json, "image_error", figures->image_error);
	put_text(json, "storage_error", figures->storage_error);
	put_text(json, "last_error", figures->last_error);
	put_time(json, "last_error_time", figures->last_error_ns);
	put_text(json, "probe", figures->probe);
	put_text(json, "core", figures->core);
	put_text(json, "chip", figures->chip);
	cyc_json_bool(json, "halted", figures->halted);
	cyc_json_bool(json, "locked_up", figures->locked_up);
	if (figures->clock_hz)
		cyc_json_count(json, "clock_hz", figures->clock_hz);
	if (*figures->image_hash) {
		cyc_json_open_flat(json, "image", '{');
		cyc_json_string(json, "name", figures->image_name);
		cyc_json_string(json, "hash", figures->image_hash);
		cyc_json_close(json, '}');
	}
	cyc_json_bool(json, "allow_halt", figures->allow_halt);
	cyc_json_count(json, "rate_hz", figures->rate_hz);
	cyc_json_count(json, "samples", figures->samples);
	cyc_json_count(json, "resets", figures->resets);
	cyc_json_count(json, "outages", figures->outages);
	cyc_json_count(json, "queued", figures->queued);
	put_timings(figures, json);
	put_gauges(figures, json);
	cyc_json_close(json, '}');
}
