/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/handlers/runs.h"

#include "base/array.h"
#include "target/registers.h"

#include <math.h>

/* Standard errors in a stated error: 99%, since a result states several. */
#define CONFIDENCE 2.6
/* VECTACTIVE changes at some point of the entry and of the return, and the architecture does not say at
 * which. */
#define EDGE_CYCLES 16
#define FEWEST_ENTRIES 4
#define FEWEST_PERIODS 32
#define ICSR_RETTOBASE (1U << 11)
/* Of the entries: so many doubtful ones only widen the errors. */
#define RARE 0.005
#define MAX_DEPTH 16
#define MAX_SEEN 32

/* One exception in one block. */
struct sighting {
	uint32_t exception;
	uint32_t entries, busy, own;
	size_t last_entry, last_sample; /* 0 for none */
};

struct level {
	struct sighting *of;
	size_t start; /* 0 if its entry was not seen */
	size_t last;
	bool was_pending;
	bool may_be_several;
};

struct block {
	struct cyc_runs *runs;
	struct sighting seen[MAX_SEEN];
	size_t seen_count;
	struct level stack[MAX_DEPTH];
	size_t depth;
	bool knows_base; /* thread mode has been seen, so the stack is whole */
	int least_urgent;
};

static struct sighting *sight(struct block *block, uint32_t exception)
{
	for (size_t i = 0; i < block->seen_count; i++)
		if (block->seen[i].exception == exception)
			return &block->seen[i];
	if (block->seen_count == MAX_SEEN)
		return NULL;
	block->seen[block->seen_count].exception = exception;
	return &block->seen[block->seen_count++];
}

static void give(const struct block *block, uint32_t exception, enum cyc_irq_series series, size_t samples)
{
	if (block->runs->single)
		block->runs->single(block->runs->context, exception, series, (uint32_t)samples);
}

/* now is the first sample at which the handler is known to have ended. */
static void leave(struct block *block, size_t now)
{
	const struct level *level = &block->stack[--block->depth];
	struct cyc_run_counts *counts = &block->runs->counts[level->of->exception];

	counts->unsure_busy += (double)(now - level->last - 1);
	counts->brief_pauses += level->was_pending;
	counts->brief += level->was_pending || (level->start && level->last == level->start);
	if (!level->start || now != level->last + 1 || level->may_be_several || level->was_pending ||
	    counts->brief_pauses > RARE * counts->entries)
		return;
	give(block, level->of->exception, CYC_IRQ_DURATION, now - level->start);
}

static void enter(struct block *block, struct sighting *sighting, size_t now)
{
	struct cyc_run_counts *counts = &block->runs->counts[sighting->exception];
	const int priority = block->runs->priorities[sighting->exception];
	const bool is_sure = block->knows_base || priority <= block->least_urgent;

	block->stack[block->depth++] =
		(struct level){ .of = sighting, .start = is_sure ? now : 0, .last = now - 1 };
	block->least_urgent = CYC_MAX(block->least_urgent, priority);
	counts->unsure_entries += now && !is_sure;
	if (!now || !is_sure)
		return;
	sighting->entries++;

	const bool follows_closely = sighting->last_sample && now == sighting->last_sample + 2;

	counts->brief += follows_closely;
	counts->brief_pauses += follows_closely;
	block->stack[block->depth - 1].may_be_several = now < 2;
	if (sighting->last_entry) {
		const uint32_t period = (uint32_t)(now - sighting->last_entry);

		counts->shortest_period =
			counts->periods > 0 ? CYC_MIN(counts->shortest_period, period) : period;
		counts->longest_period = CYC_MAX(counts->longest_period, period);
		counts->periods++;
		counts->period_sum += period;
		give(block, sighting->exception, CYC_IRQ_PERIOD, period);
	}
	sighting->last_entry = now;
}

static bool take_sample(struct block *block, uint32_t icsr, size_t now)
{
	const int16_t *priorities = block->runs->priorities;
	const uint32_t exception = ICSR_VECTACTIVE(icsr);
	struct sighting *sighting = exception ? sight(block, exception) : NULL;
	const bool is_alone = exception && icsr & ICSR_RETTOBASE;

	block->runs->shows_nesting |= is_alone;
	/* Only a more urgent handler can run above another. */
	while (block->depth && block->stack[block->depth - 1].of != sighting &&
	       (!exception || is_alone ||
		priorities[exception] >= priorities[block->stack[block->depth - 1].of->exception]))
		leave(block, now);
	block->knows_base |= !exception;
	if (!exception)
		return true;
	if (!sighting || block->depth == MAX_DEPTH)
		return false;
	if (!block->depth || block->stack[block->depth - 1].of != sighting)
		enter(block, sighting, now);

	/* What it seemed to have preempted ended before it began, or it has begun anew since. */
	if (is_alone && block->depth > 1) {
		while (block->depth)
			leave(block, now);
		enter(block, sighting, now);
	}
	block->knows_base |= is_alone;

	struct level *level = &block->stack[block->depth - 1];
	struct cyc_run_counts *counts = &block->runs->counts[exception];
	const bool is_unsure = now - level->last > 1 && !block->runs->shows_nesting;

	counts->unsure_entries += is_unsure;
	counts->unsure_nested += is_unsure ? (double)(now - level->last - 1) : 0;
	level->may_be_several |= is_unsure;
	sighting->last_entry = is_unsure ? 0 : sighting->last_entry;

	/* The first sample has none before it to show an entry, so it counts for nothing. */
	sighting->busy += now ? (uint32_t)(now - level->last) : 0;
	sighting->own += now != 0;
	counts->was_preempted |= now - level->last > 1;
	counts->blind += !block->knows_base;
	level->was_pending |= ICSR_VECTPENDING(icsr) == exception;
	level->last = sighting->last_sample = now;
	return true;
}

static void add(struct cyc_block_sums *sums, double count, double entries)
{
	sums->sum += count;
	sums->squares += count * count;
	sums->by_entries += count * entries;
}

void cyc_runs_take(struct cyc_runs *runs, const uint32_t *icsr, size_t count)
{
	struct block block = { .runs = runs, .least_urgent = INT16_MIN };
	size_t taken = 0;

	while (taken < count && take_sample(&block, icsr[taken], taken))
		taken++;
	for (size_t i = 0; i < block.depth; i++) {
		struct cyc_run_counts *counts = &runs->counts[block.stack[i].of->exception];

		counts->unsure_busy += (double)(taken - 1 - block.stack[i].last);
		counts->brief += block.stack[i].was_pending;
	}

	const double samples = (double)taken - 1;

	runs->blocks++;
	runs->samples += samples;
	runs->sample_squares += samples * samples;
	for (size_t i = 0; i < block.seen_count; i++) {
		struct cyc_run_counts *counts = &runs->counts[block.seen[i].exception];
		const double entries = block.seen[i].entries;

		counts->entries += entries;
		counts->entry_squares += entries * entries;
		counts->entries_by_samples += entries * samples;
		add(&counts->busy, block.seen[i].busy, entries);
		add(&counts->own, block.seen[i].own, entries);
		counts->busy.by_samples += block.seen[i].busy * samples;
		counts->own.by_samples += block.seen[i].own * samples;
	}
}

void cyc_runs_take_flags(struct cyc_run_counts *counts, const uint32_t *functions, size_t count)
{
	const double reads = (double)count - 1;
	double flags = 0;

	for (size_t i = 1; i < count; i++) {
		flags += !!(functions[i] & DWT_FUNCTION_MATCHED);
		counts->crowded_flags += i > 1 && functions[i] & functions[i - 1] & DWT_FUNCTION_MATCHED;
	}
	counts->flag_blocks++;
	counts->flag_reads += reads;
	counts->flag_read_squares += reads * reads;
	counts->flags += flags;
	counts->flag_squares += flags * flags;
	counts->flags_by_reads += flags * reads;
}

/* Of the sums of x and y over the blocks. The error is at least that of one more x, or one less. */
static struct cyc_interval ratio(double blocks, double x, double y, double xx, double yy, double xy)
{
	const double best = x / y;
	const double residuals =
		fmax(xx - 2 * best * xy + best * best * yy, 0) * blocks / fmax(blocks - 1, 1);
	const double error = (CONFIDENCE * sqrt(residuals) + 1) / y;

	return (struct cyc_interval){ best, fmax(best - error, 0), best + error };
}

bool cyc_runs_flag_rate(const struct cyc_run_counts *counts, struct cyc_interval *rate)
{
	if (counts->flags < FEWEST_ENTRIES || counts->crowded_flags > counts->flags / 4)
		return false;
	*rate = ratio(counts->flag_blocks, counts->flags, counts->flag_reads, counts->flag_squares,
		      counts->flag_read_squares, counts->flags_by_reads);
	/* Entries that come one sample apart may also come within one. */
	rate->high += counts->crowded_flags / counts->flag_reads;
	return rate->low > 0;
}

/* A run that was missed would show as a double period. */
static bool is_regular(const struct cyc_runs *runs, const struct cyc_run_counts *counts)
{
	return counts->periods >= FEWEST_PERIODS &&
	       2 * counts->longest_period < 3 * counts->shortest_period &&
	       fabs(counts->period_sum / counts->periods * counts->entries / runs->samples - 1) < 0.05;
}

static bool may_miss_runs(const struct cyc_runs *runs, const struct cyc_run_counts *counts)
{
	return counts->brief > 0 && !is_regular(runs, counts);
}

bool cyc_runs_need_flags(const struct cyc_runs *runs, uint32_t exception)
{
	const struct cyc_run_counts *counts = &runs->counts[exception];

	return may_miss_runs(runs, counts) || counts->unsure_entries > RARE * counts->entries;
}

static struct cyc_interval divide(struct cyc_interval a, struct cyc_interval b)
{
	return (struct cyc_interval){ a.best / b.best, a.low / b.high, a.high / b.low };
}

static struct cyc_interval in_cycles(struct cyc_interval samples, const struct cyc_spacing *spacing,
				     double edge)
{
	return (struct cyc_interval){ samples.best * spacing->mean,
				      fmax(samples.low * spacing->mean * (1 - spacing->error) - edge, 0),
				      samples.high * spacing->mean * (1 + spacing->error) + edge };
}

/* Samples in a mean run. rate is NULL unless it comes from the flags. */
static struct cyc_interval mean_run(const struct cyc_runs *runs, const struct cyc_run_counts *counts,
				    const struct cyc_block_sums *sums, const struct cyc_interval *rate)
{
	if (rate)
		return divide(ratio(runs->blocks, sums->sum, runs->samples, sums->squares,
				    runs->sample_squares, sums->by_samples),
			      *rate);

	struct cyc_interval mean = ratio(runs->blocks, sums->sum, counts->entries, sums->squares,
					 counts->entry_squares, sums->by_entries);
	/* A few runs can all round in the same way. */
	const double rounding = 1 / sqrt(counts->entries);

	mean.low = fmax(fmin(mean.low, mean.best - rounding), 0);
	mean.high = fmax(mean.high, mean.best + rounding);
	return mean;
}

static double unsure_busy(const struct cyc_runs *runs, uint32_t exception)
{
	double samples = runs->counts[exception].unsure_busy;

	for (uint32_t other = 0; other < CYC_MAX_EXCEPTIONS; other++)
		if (runs->priorities[other] < runs->priorities[exception])
			samples += runs->counts[other].blind;
	return runs->counts[exception].was_preempted ? samples : 0;
}

bool cyc_runs_estimate(const struct cyc_runs *runs, uint32_t exception, const struct cyc_spacing *spacing,
		       struct cyc_run_estimate *estimate)
{
	const struct cyc_run_counts *counts = &runs->counts[exception];
	const bool needs_flags = cyc_runs_need_flags(runs, exception);
	struct cyc_interval rate;
	const bool by_flags = needs_flags && cyc_runs_flag_rate(counts, &rate);
	/* The shortest run there can be is seen once in so many times. */
	const double hidden =
		by_flags ? 0
			 : counts->unsure_entries +
				   (may_miss_runs(runs, counts)
					    ? counts->brief * fmax(spacing->mean / EDGE_CYCLES - 1, 1)
					    : 0);

	if (counts->entries < FEWEST_ENTRIES || hidden > counts->entries / 2)
		return false;
	if (!by_flags)
		rate = ratio(runs->blocks, counts->entries, runs->samples, counts->entry_squares,
			     runs->sample_squares, counts->entries_by_samples);
	if (rate.low <= 0)
		return false;

	const double most_runs = 1 + hidden / counts->entries;
	struct cyc_interval busy = mean_run(runs, counts, &counts->busy, by_flags ? &rate : NULL);
	struct cyc_interval own = mean_run(runs, counts, &counts->own, by_flags ? &rate : NULL);

	estimate->error = fmax(busy.high / busy.best, rate.high / rate.best) - 1;
	busy.high += unsure_busy(runs, exception) / runs->samples / rate.low;
	busy.low = fmax(busy.low - counts->unsure_nested / counts->entries, own.low) / most_runs;
	own.low /= most_runs;
	rate.high *= most_runs;
	estimate->duration = in_cycles(busy, spacing, EDGE_CYCLES);
	estimate->own = in_cycles(own, spacing, EDGE_CYCLES);
	estimate->period = in_cycles(divide((struct cyc_interval){ 1, 1, 1 }, rate), spacing, 0);
	return true;
}

struct cyc_call cyc_runs_figure(enum cyc_irq_series series, uint32_t samples,
				const struct cyc_spacing *spacing, double mean)
{
	const double edge = series == CYC_IRQ_PERIOD ? 0 : EDGE_CYCLES;
	const double jitter = spacing->most - spacing->least;
	const double low = fmax(fmax((samples - 1) * (double)spacing->least,
				     (samples - 1) * spacing->mean - jitter * sqrt(samples)) -
					edge,
				0);
	const double high = fmin((samples + 1) * (double)spacing->most,
				 (samples + 1) * spacing->mean + jitter * sqrt(samples + 1)) +
			    edge;
	const double best = samples == 1 && mean > 0 ? fmin(mean, spacing->mean) : samples * spacing->mean;

	return (struct cyc_call){ .low = (uint64_t)low,
				  .cycles = (uint64_t)fmin(fmax(best, low), high),
				  .high = (uint64_t)ceil(high) };
}
