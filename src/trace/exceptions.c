/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/exceptions.h"

static struct cyc_call figure(uint64_t cycles, uint64_t slack, bool interrupted)
{
	return (struct cyc_call){ .cycles = cycles,
				  .low = cycles > slack ? cycles - slack : 0,
				  .high = cycles,
				  .interrupted = interrupted };
}

static void take_gap(struct cyc_irq_pair *pair, enum cyc_drop_cause cause)
{
	for (; pair->depth; pair->depth--)
		pair->client.drop(pair->client.context, pair->runs[pair->depth - 1].exception, cause);
	pair->gaps++;
}

static void take_entry(struct cyc_irq_pair *pair, const struct cyc_trace_event *event)
{
	const uint32_t exception = event->value;

	if (pair->depth == CYC_IRQ_MAX_DEPTH)
		take_gap(pair, CYC_DROP_UNPAIRED);

	const uint64_t last = pair->last_entry[exception].time;

	pair->entries[exception]++;
	if (event->is_exact && pair->last_entry[exception].stretch == pair->gaps + 1)
		pair->client.figure(
			pair->client.context, exception, CYC_IRQ_PERIOD,
			figure(event->time - last, event->slack - pair->last_entry[exception].slack, false),
			last);
	pair->last_entry[exception].time = event->time;
	pair->last_entry[exception].slack = event->slack;
	pair->last_entry[exception].stretch = event->is_exact ? pair->gaps + 1 : 0;
	pair->runs[pair->depth++] = (struct cyc_irq_run){ .exception = exception,
							  .start = event->time,
							  .slack = event->slack,
							  .is_exact = event->is_exact,
							  .nested_is_exact = true };
}

static void take_exit(struct cyc_irq_pair *pair, const struct cyc_trace_event *event)
{
	const struct cyc_irq_run *run = &pair->runs[--pair->depth];
	const bool is_exact = run->is_exact && event->is_exact;
	const uint64_t cycles = event->time - run->start;

	pair->nested_runs = run->nested_runs;
	if (pair->depth) {
		pair->runs[pair->depth - 1].nested_runs++;
		pair->runs[pair->depth - 1].nested += cycles;
		pair->runs[pair->depth - 1].nested_is_exact &= is_exact;
	}
	if (!is_exact) {
		pair->client.drop(pair->client.context, run->exception, CYC_DROP_OVERFLOW);
		return;
	}
	if (run->nested_is_exact)
		pair->client.figure(pair->client.context, run->exception, CYC_IRQ_OWN,
				    figure(cycles - run->nested, event->slack - run->slack, run->nested != 0),
				    run->start);
	pair->client.figure(pair->client.context, run->exception, CYC_IRQ_DURATION,
			    figure(cycles, event->slack - run->slack, run->nested != 0), run->start);
}

void cyc_irq_pair_take(struct cyc_irq_pair *pair, const struct cyc_trace_event *event)
{
	if (event->after_gap)
		take_gap(pair, event->gap_cause);
	if (event->kind != CYC_ITM_EXCEPTION)
		return;

	const bool enters = event->source == CYC_ITM_ENTER && event->value;

	if (!event->is_sound) {
		/* Damage must not make up an exception that the firmware does not have. */
		if (enters && pair->entries[event->value])
			pair->client.drop(pair->client.context, event->value, event->gap_cause);
	} else if (enters) {
		take_entry(pair, event);
	} else if (pair->depth && pair->runs[pair->depth - 1].exception != event->value) {
		take_gap(pair, CYC_DROP_UNPAIRED);
	} else if (pair->depth && event->source == CYC_ITM_EXIT) {
		take_exit(pair, event);
	}
}
