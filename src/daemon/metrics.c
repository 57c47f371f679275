/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/figures.h"

#include "result/names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* One family of series. A NaN leaves a board or a function out. */
struct family {
	const char *name;
	const char *type;
	const char *help;
	double (*of_board)(const struct cyc_figures *board);
	double (*of_timed)(const struct cyc_figures *board, const struct cyc_timed_figures *timed);
	void (*write)(const char *name, const struct cyc_figures *board, FILE *out);
};

static void put_label(const char *key, const char *value, FILE *out)
{
	fprintf(out, ",%s=\"", key);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			putc('\\', out);
		putc(*value, out);
	}
	putc('"', out);
}

/* key may be NULL. */
static void begin(const char *name, const char *suffix, const struct cyc_figures *board, const char *key,
		  const char *value, FILE *out)
{
	fprintf(out, "cyccnt_%s%s{board=\"%s\"", name, suffix, board->name);
	if (key)
		put_label(key, value, out);
}

static void end(uint64_t value, FILE *out)
{
	fprintf(out, "} %" PRIu64 "\n", value);
}

#define OF_BOARD(name, expression)                                                                           \
	static double name(const struct cyc_figures *board)                                                  \
	{                                                                                                    \
		return (double)(expression);                                                                 \
	}

OF_BOARD(is_up, board->state != CYC_BOARD_DOWN && board->state != CYC_BOARD_STARTING)
OF_BOARD(is_lent, board->state == CYC_BOARD_LENT)
OF_BOARD(is_halted, board->halted)
OF_BOARD(is_locked_up, board->locked_up)
OF_BOARD(lacks_image, *board->image_error != 0)
OF_BOARD(lacks_storage, *board->storage_error != 0)
OF_BOARD(clock_hertz, board->clock_hz ? (double)board->clock_hz : NAN)
OF_BOARD(cycles, board->cycles)
OF_BOARD(sampled_seconds, cyc_seconds(board->sampled_ns))
OF_BOARD(samples, board->samples)
OF_BOARD(halts, board->halts)
OF_BOARD(resets, board->resets)
OF_BOARD(outages, board->outages)
OF_BOARD(jobs, board->jobs)
OF_BOARD(queued, board->queued)

static double budget(const struct cyc_figures *board, const struct cyc_timed_figures *timed)
{
	const uint64_t limit = cyc_timed_budget_cycles(timed, board->clock_hz);

	return limit ? (double)limit : NAN;
}

#define OF_TIMED(name, expression)                                                                           \
	static double name(const struct cyc_figures *board, const struct cyc_timed_figures *timed)           \
	{                                                                                                    \
		(void)board;                                                                                 \
		return (double)(expression);                                                                 \
	}

OF_TIMED(over_budget, timed->budget ? (double)timed->over_budget : NAN)
OF_TIMED(is_checked, timed->budget ? (double)!*timed->unchecked : NAN)
OF_TIMED(uncertainty, timed->uncertainty)
OF_TIMED(cannot_time, *timed->error != 0)

#define OF_IRQ(name, expression)                                                                             \
	OF_TIMED(name, timed->is_irq && !timed->is_period ? (double)(expression) : NAN)

OF_IRQ(worst_run, timed->count ? (double)timed->rhythm.worst : NAN)
OF_IRQ(recent_worst_run, cyc_rhythm_recent_worst(&timed->rhythm, cyc_clock_now()))
OF_IRQ(usual_period, timed->rhythm.usual_period ? (double)timed->rhythm.usual_period : NAN)
OF_IRQ(jitter, cyc_rhythm_recent_jitter(&timed->rhythm, cyc_clock_now()))
OF_IRQ(missed_periods, timed->rhythm.missed)

static void write_info(const char *name, const struct cyc_figures *board, FILE *out)
{
	begin(name, "", board, "probe", board->probe, out);
	put_label("core", board->core, out);
	put_label("chip", board->chip, out);
	put_label("image", board->image_name, out);
	put_label("image_hash", board->image_hash, out);
	end(1, out);
}

static void write_states(const char *name, const struct cyc_figures *board, FILE *out)
{
	uint64_t running = board->samples;

	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		begin(name, "", board, "state", cyc_sample_state_name(state), out);
		end(board->states[state], out);
		running -= board->states[state];
	}
	begin(name, "", board, "state", "running", out);
	end(running, out);
}

static void write_functions(const char *name, const struct cyc_figures *board, FILE *out)
{
	for (size_t i = 0; i < board->function_count; i++) {
		begin(name, "", board, "function", board->functions[i].name, out);
		end(board->functions[i].samples, out);
	}
	begin(name, "", board, "function", "(other)", out);
	end(board->other_samples, out);
}

static void write_calls(const char *name, const struct cyc_figures *board, FILE *out)
{
	for (const struct cyc_timed_figures *timed = board->timed; timed < board->timed + board->timed_count;
	     timed++) {
		uint64_t calls = 0;

		for (size_t i = 0; i < CYC_CALL_BUCKETS; i++) {
			begin(name, "_bucket", board, "function", timed->name, out);
			if (i < CYC_CALL_BUCKETS - 1)
				fprintf(out, ",le=\"%" PRIu64 "\"",
					UINT64_C(1) << (i + CYC_FIRST_BUCKET_BITS));
			else
				fputs(",le=\"+Inf\"", out);
			calls += timed->buckets[i];
			end(calls, out);
		}
		begin(name, "_sum", board, "function", timed->name, out);
		end(timed->cycles, out);
		begin(name, "_count", board, "function", timed->name, out);
		end(timed->count, out);
	}
}

static void write_drops(const char *name, const struct cyc_figures *board, FILE *out)
{
	for (size_t i = 0; i < board->timed_count; i++) {
		for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++) {
			if (!board->timed[i].drops[cause])
				continue;
			begin(name, "", board, "function", board->timed[i].name, out);
			put_label("cause", cyc_drop_cause_name(cause), out);
			end(board->timed[i].drops[cause], out);
		}
	}
}

static void write_variables(const char *name, const struct cyc_figures *board, FILE *out)
{
	for (const struct cyc_gauge *gauge = board->gauges; gauge < board->gauges + board->gauge_count;
	     gauge++) {
		if (!gauge->has_value)
			continue;
		begin(name, "", board, "variable", gauge->name, out);
		if (isfinite(gauge->value))
			fprintf(out, "} %.16g\n", gauge->value);
		else
			fprintf(out, "} %s\n",
				isnan(gauge->value) ? "NaN"
				: gauge->value > 0  ? "+Inf"
						    : "-Inf");
	}
}

static void write_failing_variables(const char *name, const struct cyc_figures *board, FILE *out)
{
	for (size_t i = 0; i < board->gauge_count; i++) {
		begin(name, "", board, "variable", board->gauges[i].name, out);
		end(!board->gauges[i].has_value, out);
	}
}

static const struct family families[] = {
	{ "board_up", "gauge", "1 if the board answers, or is lent.", .of_board = is_up },
	{ "board_lent", "gauge", "1 while the probe is lent.", .of_board = is_lent },
	{ "board_info", "gauge", "The probe, the core and the image that matches.", .write = write_info },
	{ "core_halted", "gauge", "1 while the core is halted by someone else.", .of_board = is_halted },
	{ "core_locked_up", "gauge", "1 while the core is locked up.", .of_board = is_locked_up },
	{ "image_mismatch", "gauge", "1 if none of the board's images is its firmware.",
	  .of_board = lacks_image },
	{ "storage_failing", "gauge", "1 while the history cannot be written.", .of_board = lacks_storage },
	{ "clock_hertz", "gauge", "The core clock.", .of_board = clock_hertz },
	{ "cycles_total", "counter", "Cycles counted while sampling.", .of_board = cycles },
	{ "sampled_seconds_total", "counter", "Time spent sampling.", .of_board = sampled_seconds },
	{ "samples_total", "counter", "Samples of the program counter.", .of_board = samples },
	{ "state_samples_total", "counter", "Samples by what the core was doing.", .write = write_states },
	{ "function_samples_total", "counter", "Samples in the busiest functions.",
	  .write = write_functions },
	{ "halts_total", "counter", "Halts that the daemon caused.", .of_board = halts },
	{ "resets_total", "counter", "Resets that no job or lease accounts for.", .of_board = resets },
	{ "outages_total", "counter", "Times that the board went down.", .of_board = outages },
	{ "jobs_total", "counter", "Remote jobs that were run.", .of_board = jobs },
	{ "jobs_queued", "gauge", "Jobs and leases that wait their turn.", .of_board = queued },
	{ "call_cycles", "histogram", "Cycles of each timed call.", .write = write_calls },
	{ "call_uncertainty_cycles_total", "counter", "The distance between the bounds of each timed call.",
	  .of_timed = uncertainty },
	{ "call_budget_cycles", "gauge", "The most that one call may take.", .of_timed = budget },
	{ "calls_over_budget_total", "counter", "Calls whose low bound is over the budget.",
	  .of_timed = over_budget },
	{ "budget_checked", "gauge", "1 while recent calls were all checked against the budget.",
	  .of_timed = is_checked },
	{ "calls_dropped_total", "counter", "Calls without a figure, by cause.", .write = write_drops },
	{ "irq_worst_cycles", "gauge", "The longest run of the handler in this firmware.",
	  .of_timed = worst_run },
	{ "irq_recent_worst_cycles", "gauge", "Its longest run in this minute and the last.",
	  .of_timed = recent_worst_run },
	{ "irq_period_cycles", "gauge", "Its usual period, if it has one.", .of_timed = usual_period },
	{ "irq_jitter_cycles", "gauge", "Its longest period less its shortest, in this minute and the last.",
	  .of_timed = jitter },
	{ "irq_missed_periods_total", "counter", "Periods in which the handler did not start.",
	  .of_timed = missed_periods },
	{ "variable", "gauge", "The last value of a watched variable.", .write = write_variables },
	{ "variable_failing", "gauge", "1 while the variable cannot be read.",
	  .write = write_failing_variables },
	{ "timing_failing", "gauge", "1 while the function cannot be timed.", .of_timed = cannot_time },
};

static void put_value(const char *name, const struct cyc_figures *board, const char *function, double value,
		      FILE *out)
{
	if (isnan(value))
		return;
	begin(name, "", board, function ? "function" : NULL, function, out);
	fprintf(out, "} %.16g\n", value);
}

static void write_family(const struct family *family, const struct cyc_figures *board, FILE *out)
{
	if (family->write)
		family->write(family->name, board, out);
	if (family->of_board)
		put_value(family->name, board, NULL, family->of_board(board), out);
	for (size_t i = 0; family->of_timed && i < board->timed_count; i++)
		put_value(family->name, board, board->timed[i].name,
			  family->of_timed(board, &board->timed[i]), out);
}

static void put_heading(const char *name, const char *type, const char *help, FILE *out)
{
	fprintf(out, "# HELP cyccnt_%s %s\n# TYPE cyccnt_%s %s\n", name, help, name, type);
}

void cyc_metrics_write(const struct cyc_figures *boards, size_t count, bool reload_failed, FILE *out)
{
	put_heading("build_info", "gauge", "The daemon's version.", out);
	fputs("cyccnt_build_info{version=\"" PACKAGE_VERSION "\"} 1\n", out);
	put_heading("config_reload_failed", "gauge", "1 if the last reload kept the old configuration.", out);
	fprintf(out, "cyccnt_config_reload_failed %d\n", reload_failed);
	for (size_t i = 0; i < CYC_COUNT(families); i++) {
		put_heading(families[i].name, families[i].type, families[i].help, out);
		for (size_t board = 0; board < count; board++)
			write_family(&families[i], &boards[board], out);
	}
}
