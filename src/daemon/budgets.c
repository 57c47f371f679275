/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a board's budgets are being checked. One that is not must never look like one that is met. */
#include "daemon/figures.h"

#include "base/text.h"
#include "report/gate/budget.h"
#include "result/names.h"

/* For each function that takes turns: longer than a round in which every turn is the longest. */
#define PATIENCE_NS (30 * CYC_NS_PER_S)

uint64_t cyc_timed_budget_cycles(const struct cyc_timed_figures *timed, uint64_t clock_hz)
{
	return timed->budget_in_ns ? (uint64_t)(cyc_seconds(timed->budget) * (double)clock_hz)
				   : timed->budget;
}

void cyc_timed_check_call(struct cyc_timed_figures *timed, const struct cyc_call *call, uint64_t clock_hz,
			  uint64_t now_ns)
{
	const uint64_t budget = cyc_timed_budget_cycles(timed, clock_hz);

	if (!timed->budget || (timed->budget_in_ns && !clock_hz))
		return;
	/* Only a call that is sure to be too long is counted as one. */
	timed->over_budget += call->low > budget;
	if (call->low > budget || call->high <= budget)
		timed->decided_ns = now_ns;
	else
		timed->undecided_ns = now_ns;
}

void cyc_timed_check_drop(struct cyc_timed_figures *timed, enum cyc_drop_cause cause, uint64_t now_ns)
{
	/* What the host missed while it was busy is like the calls between two turns, which nobody sees
	 * either. */
	if (cause == CYC_DROP_HOST_STALLED)
		return;
	if (cyc_drop_may_hide_worst(cause)) {
		timed->dropped_ns = now_ns;
		timed->dropped_for = cause;
	} else {
		timed->too_short_ns = now_ns;
	}
}

static struct cyc_phrase why_unchecked(const struct cyc_figures *figures,
				       const struct cyc_timed_figures *timed, uint64_t now_ns)
{
	const uint64_t patience_ns = PATIENCE_NS * figures->timed_count;
	const uint64_t since_ns = now_ns - CYC_MIN(now_ns, patience_ns);

	if (figures->state == CYC_BOARD_DOWN || figures->state == CYC_BOARD_LENT)
		return cyc_phrase("the board is %s", figures->state == CYC_BOARD_DOWN ? "down" : "lent");
	if (*figures->image_error)
		return cyc_phrase("no image matches the firmware");
	if (*timed->error)
		return cyc_phrase("the function cannot be timed");
	if (timed->budget_in_ns && !figures->clock_hz)
		return cyc_phrase("the clock is unknown; set 'clock'");
	if (timed->dropped_ns > since_ns)
		return cyc_phrase("calls were dropped (%s)", cyc_drop_cause_text(timed->dropped_for));
	if (timed->undecided_ns > since_ns)
		return cyc_phrase(
			"the limit lies between the bounds of some calls; raise 'speed', or set 'swo'");
	if (timed->decided_ns > since_ns)
		return cyc_phrase("%s", "");
	if (timed->too_short_ns > since_ns)
		return cyc_phrase("its calls are too short to see; raise 'speed', or set 'swo', or 'method = "
				  "halt' and 'allow_halt = yes'");
	return timed->decided_ns ? cyc_phrase("no call was timed in the last %s",
					      cyc_format_seconds(cyc_seconds(patience_ns)).text)
				 : cyc_phrase("no call has been timed yet");
}

void cyc_figures_review_budgets(struct cyc_figures *figures, uint64_t now_ns)
{
	for (size_t i = 0; i < figures->timed_count; i++) {
		struct cyc_timed_figures *timed = &figures->timed[i];

		cyc_text_copy(timed->unchecked, sizeof(timed->unchecked),
			      timed->budget ? why_unchecked(figures, timed, now_ns).text : "");
	}
}
