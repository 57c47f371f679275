/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/figure.h"

#include "base/array.h"
#include "base/clock.h"
#include "target/cycles.h"

#define USUAL_LATE_CYCLES 4
#define CLOCK_TOLERANCE 1.05
/* To leave a loop and return. */
#define WAKING_CYCLES 96

static uint64_t minus(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

bool cyc_figure_suspects_wait(const struct cyc_open_call *call)
{
	return !call->release && call->doubtful_own && call->own.cycles - call->doubtful_own < WAKING_CYCLES;
}

bool cyc_figure_has_gap(const struct cyc_open_call *call, const struct cyc_figure_facts *facts)
{
	return (call->slept && !facts->counts_sleep) ||
	       (!facts->counts_secure && (call->site->may_call || call->interrupted));
}

bool cyc_figure_was_hurried(const struct cyc_open_call *call)
{
	return call->awaits_device && call->elapsed.resumes > 1U + call->began_with_step;
}

static bool has_waited(const struct cyc_returned_call *returned)
{
	const struct cyc_open_call *call = &returned->call;

	switch (call->release) {
	case CYC_RELEASE_SWITCH:
		return call->interrupted || !returned->switch_is_pending;
	case CYC_RELEASE_REQUEST:
		return call->interrupted;
	default:
		return call->release == CYC_RELEASE_WAIT || cyc_figure_suspects_wait(call);
	}
}

/* An inlined copy gets the return address that a call at its start would have. */
static uint32_t caller_of(const struct cyc_open_call *call)
{
	if (call->site->site.is_inlined)
		return call->start + 2;
	return call->is_handler || call->site->site.kind == CYC_SITE_REGION ? 0 : call->end;
}

struct cyc_call cyc_figure_of(const struct cyc_returned_call *returned, const struct cyc_figure_facts *facts)
{
	const struct cyc_open_call *call = &returned->call;
	const bool waited = has_waited(returned);
	struct cyc_span span = call->release || waited ? call->elapsed : call->own;

	span.less += (call->late_end ? CYC_LATE_STOP_CYCLES : 0) +
		     (cyc_figure_suspects_wait(call) ? call->own.cycles : call->held_off);
	span.more += call->late ? CYC_LATE_STOP_CYCLES : 0;

	const struct cyc_bounds bounds = cyc_overhead_subtract(facts->overhead, span);
	struct cyc_call figure = {
		.cycles = minus(bounds.best + (call->late ? USUAL_LATE_CYCLES : 0),
				call->late_end ? USUAL_LATE_CYCLES : 0),
		.low = bounds.low,
		.high = bounds.high,
		.interrupted = waited || (call->interrupted && call->release != CYC_RELEASE_BLIND),
		.waited = waited,
		.caller = caller_of(call),
		.task = call->task,
	};

	/* Its own time is somewhere between what was seen of it and all that passed. */
	if (call->release == CYC_RELEASE_BLIND && call->interrupted)
		figure.low = cyc_overhead_subtract(facts->overhead, call->own).low;
	/* Only the host's clock knows how long the counter stood still. */
	if (cyc_figure_has_gap(call, facts) || cyc_figure_was_hurried(call)) {
		const double hz =
			facts->clock_hz ? (double)facts->clock_hz * CLOCK_TOLERANCE : CYC_FASTEST_CLOCK_HZ;

		figure.high =
			CYC_MAX(figure.high, (uint64_t)(hz * cyc_seconds(returned->end_ns - call->at_ns)));
	}
	/* Every call takes a cycle; 0 stays, as the sign of a counter that stands still. */
	if (!bounds.best && !call->late) {
		figure.cycles = 0;
	} else {
		figure.low = CYC_MAX(figure.low, 1);
		figure.high = CYC_MAX(figure.high, figure.low);
		figure.cycles = CYC_MIN(CYC_MAX(figure.cycles, figure.low), figure.high);
	}
	return figure;
}
