/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/comparators.h"

#include <string.h>

#define FPB_REVISION_1_LIMIT 0x20000000U
#define FP_COMP_LOWER_HALFWORD 0x40000000U
#define FP_COMP_UPPER_HALFWORD 0x80000000U
#define V8_HALT_ON_BYTE_WRITE 0x15U
#define V8_HALT_UP_TO_LIMIT 0x17U

enum watch_register {
	COMP,
	MASK,
	FUNCTION,
};

static bool is_v8(const struct cyc_target *target)
{
	return target->core.architecture & (CYC_ARMV8M_BASELINE | CYC_ARMV8M_MAINLINE);
}

int cyc_comparators_survey(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_core_info *core = &target->core;
	uint32_t fpb[2 + CYC_MAX_BREAKPOINTS];
	int status = cyc_target_enable_dwt(target, err);

	if (!status)
		status = cyc_target_read(target, FP_CTRL, fpb, 2 + core->breakpoints, err);
	for (uint32_t i = 0; i < core->breakpoints && !status; i++) {
		const uint32_t value = fpb[2 + i];

		/* With the FPB off, an enabled comparator is a leftover, which we clear before turning it on.
		 */
		target->breakpoints[i] = (struct cyc_breakpoint){
			.foreign = (fpb[0] & FP_CTRL_ENABLE) && (value & FP_COMP_ENABLE),
			.original = value,
		};
	}
	for (uint32_t i = 0; i < core->watchpoints && !status; i++) {
		struct cyc_watchpoint *watchpoint = &target->watchpoints[i];

		*watchpoint = (struct cyc_watchpoint){ 0 };
		status = cyc_target_read(target, DWT_COMP(i), watchpoint->original, 3, err);
		watchpoint->foreign = watchpoint->original[FUNCTION] & DWT_FUNCTION_KIND;
		watchpoint->matches_instructions =
			!is_v8(target) || watchpoint->original[FUNCTION] & DWT_FUNCTION_V8_INSTRUCTIONS;
	}
	cyc_comparators_release(target);
	return status;
}

void cyc_comparators_release(struct cyc_target *target)
{
	for (uint32_t i = 0; i < target->core.breakpoints; i++)
		target->breakpoints[i].value = target->breakpoints[i].original;
	for (uint32_t i = 0; i < target->core.watchpoints; i++) {
		struct cyc_watchpoint *watchpoint = &target->watchpoints[i];

		watchpoint->taken = false;
		memcpy(watchpoint->value, watchpoint->original, sizeof(watchpoint->value));
		watchpoint->value[FUNCTION] = 0;
	}
	target->lost_comparators = target->spare_breakpoint = 0;
}

int cyc_breakpoints_enable(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_breakpoints_queue(target, &batch, NULL, 0);

	const int status = cyc_target_run(target, &batch, err);

	return status ? status : cyc_target_change(target, FP_CTRL, FP_CTRL_ENABLE, FP_CTRL_ENABLE, err);
}

uint32_t cyc_breakpoints_free(const struct cyc_target *target)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < target->core.breakpoints; i++)
		count += !target->breakpoints[i].foreign;
	return count;
}

bool cyc_breakpoint_reaches(const struct cyc_target *target, uint32_t address)
{
	return target->core.fpb_revision > 1 || address < FPB_REVISION_1_LIMIT;
}

static uint32_t encode_breakpoint(const struct cyc_target *target, uint32_t address)
{
	if (target->core.fpb_revision > 1)
		return address | FP_COMP_ENABLE;
	return (address & ~3U) | (address & 2 ? FP_COMP_UPPER_HALFWORD : FP_COMP_LOWER_HALFWORD) |
	       FP_COMP_ENABLE;
}

/* True once, for a comparator whose registers may not hold what we think. */
static bool take_lost(struct cyc_target *target, uint32_t bit)
{
	const bool lost = target->lost_comparators >> bit & 1;

	target->lost_comparators &= ~(1U << bit);
	return lost;
}

void cyc_breakpoints_queue(struct cyc_target *target, struct cyc_batch *batch, const uint32_t *addresses,
			   size_t count)
{
	const size_t last = cyc_breakpoints_free(target) - 1;
	size_t next = 0;

	for (uint32_t i = 0; i < target->core.breakpoints; i++) {
		struct cyc_breakpoint *breakpoint = &target->breakpoints[i];

		if (breakpoint->foreign)
			continue;

		const bool is_spare = next == last && target->spare_breakpoint;
		const uint32_t value = next < count ? encode_breakpoint(target, addresses[next])
				       : is_spare   ? encode_breakpoint(target, target->spare_breakpoint)
						    : 0;
		const bool lost =
			take_lost(target, i) && (value || cyc_journal_find(&target->journal, FP_COMP(i)));

		if (lost || (value != breakpoint->value && (value | breakpoint->value) & FP_COMP_ENABLE)) {
			cyc_target_queue_change(target, batch, FP_COMP(i), UINT32_MAX, breakpoint->original,
						value);
			breakpoint->value = value;
		}
		next++;
	}
}

void cyc_breakpoints_set_spare(struct cyc_target *target, uint32_t address)
{
	target->spare_breakpoint = cyc_breakpoint_reaches(target, address) ? address : 0;
}

void cyc_breakpoints_renew(struct cyc_target *target)
{
	for (uint32_t i = 0; i < target->core.breakpoints; i++)
		target->lost_comparators |= (target->breakpoints[i].value & FP_COMP_ENABLE) << i;
}

void cyc_breakpoints_doubt(struct cyc_target *target)
{
	target->lost_comparators |= (1U << CYC_MAX_BREAKPOINTS) - 1;
}

static bool is_on_data(enum cyc_watch_purpose purpose)
{
	return purpose == CYC_WATCH_HALT_ON_WRITE || purpose == CYC_WATCH_MATCH_WRITE ||
	       purpose == CYC_WATCH_TRACE_WRITE || purpose == CYC_WATCH_TRACE_ACCESS;
}

static bool can_serve(const struct cyc_watchpoint *watchpoint, enum cyc_watch_purpose purpose)
{
	return !watchpoint->foreign && !watchpoint->taken &&
	       (is_on_data(purpose) || watchpoint->matches_instructions);
}

uint32_t cyc_watchpoints_free(const struct cyc_target *target, enum cyc_watch_purpose purpose)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < target->core.watchpoints; i++)
		count += can_serve(&target->watchpoints[i], purpose);
	return count;
}

bool cyc_watchpoint_take(struct cyc_target *target, enum cyc_watch_purpose purpose, uint32_t *index)
{
	for (uint32_t i = 0; i < target->core.watchpoints; i++) {
		if (can_serve(&target->watchpoints[i], purpose)) {
			target->watchpoints[i].taken = true;
			*index = i;
			return true;
		}
	}
	return false;
}

static uint32_t encode_function(const struct cyc_target *target, enum cyc_watch_purpose purpose)
{
	static const struct {
		uint32_t v7;
		uint32_t v8;
	} functions[] = {
		[CYC_WATCH_OFF] = { 0, 0 },
		[CYC_WATCH_HALT_ON_PC] = { 4, 0x412 },
		[CYC_WATCH_HALT_ON_WRITE] = { 6, 0x815 },
		[CYC_WATCH_MATCH_PC] = { 8, 0x402 },
		[CYC_WATCH_TRACE_PC] = { 0, 0x422 },
		[CYC_WATCH_MATCH_WRITE] = { 0xa, 0x805 },
		[CYC_WATCH_TRACE_WRITE] = { 0, 0x825 },
		[CYC_WATCH_TRACE_ACCESS] = { 1, 0 },
	};

	return is_v8(target) ? functions[purpose].v8 : functions[purpose].v7;
}

static void queue_watch_register(struct cyc_target *target, struct cyc_batch *batch, uint32_t index,
				 enum watch_register which, uint32_t value)
{
	struct cyc_watchpoint *watchpoint = &target->watchpoints[index];

	cyc_target_queue_change(target, batch, DWT_COMP(index) + 4 * which,
				which == FUNCTION ? DWT_FUNCTION_WRITABLE : UINT32_MAX,
				watchpoint->original[which], value);
	watchpoint->value[which] = value;
}

static void queue_comparator(struct cyc_target *target, struct cyc_batch *batch, uint32_t index,
			     uint32_t function, uint32_t address, uint32_t mask)
{
	const struct cyc_watchpoint *watchpoint = &target->watchpoints[index];
	const bool lost = take_lost(target, CYC_MAX_BREAKPOINTS + index);

	if (watchpoint->foreign || (!lost && function == watchpoint->value[FUNCTION] &&
				    (!function || address == watchpoint->value[COMP])))
		return;
	/* Off while its address changes. At first use it is off already, so FUNCTION enters the journal last
	 * and is restored first. */
	if (cyc_journal_find(&target->journal, DWT_FUNCTION(index)) && (lost || watchpoint->value[FUNCTION]))
		queue_watch_register(target, batch, index, FUNCTION, 0);
	if (!function)
		return;
	queue_watch_register(target, batch, index, COMP, address);
	if (!is_v8(target))
		queue_watch_register(target, batch, index, MASK, mask);
	cyc_watchpoint_queue_read(batch, index);
	queue_watch_register(target, batch, index, FUNCTION, function);
}

void cyc_watchpoint_queue(struct cyc_target *target, struct cyc_batch *batch, uint32_t index,
			  enum cyc_watch_purpose purpose, uint32_t address)
{
	queue_comparator(target, batch, index, encode_function(target, purpose), address,
			 is_on_data(purpose) ? 2 : 0);
}

/* From the top, since firmware that wants a comparator usually takes the first. */
bool cyc_watchpoint_take_range(struct cyc_target *target, uint32_t *index, uint32_t *count)
{
	*count = is_v8(target) ? 2 : 1;
	for (uint32_t end = target->core.watchpoints; end >= *count; end--) {
		struct cyc_watchpoint *first = &target->watchpoints[end - *count];
		struct cyc_watchpoint *last = &target->watchpoints[end - 1];

		if (can_serve(first, CYC_WATCH_HALT_ON_WRITE) && can_serve(last, CYC_WATCH_HALT_ON_WRITE) &&
		    (first == last || last->original[FUNCTION] & DWT_FUNCTION_V8_LIMIT)) {
			first->taken = last->taken = true;
			*index = end - *count;
			return true;
		}
	}
	return false;
}

void cyc_watchpoint_queue_range(struct cyc_target *target, struct cyc_batch *batch, uint32_t index, bool on,
				uint32_t address, uint32_t bits)
{
	if (!is_v8(target)) {
		queue_comparator(target, batch, index,
				 on ? encode_function(target, CYC_WATCH_HALT_ON_WRITE) : 0, address, bits);
		return;
	}
	queue_comparator(target, batch, index, on ? V8_HALT_ON_BYTE_WRITE : 0, address, 0);
	queue_comparator(target, batch, index + 1, on ? V8_HALT_UP_TO_LIMIT : 0, address + (1U << bits) - 1,
			 0);
}

const uint32_t *cyc_watchpoint_queue_check(struct cyc_batch *batch, uint32_t index)
{
	/* Not as a block, which would make every guarded group of the batch a write longer. */
	const uint32_t *words = cyc_batch_read(batch, DWT_COMP(index));

	cyc_batch_read(batch, DWT_COMP(index) + 4 * MASK);
	cyc_batch_read(batch, DWT_FUNCTION(index));
	return words;
}

bool cyc_watchpoint_take_check(struct cyc_target *target, uint32_t index, const uint32_t *words,
			       bool *matched)
{
	struct cyc_watchpoint *watchpoint = &target->watchpoints[index];
	const bool is_used = cyc_journal_find(&target->journal, DWT_FUNCTION(index));

	if (is_used)
		watchpoint->foreign |= cyc_journal_yield_comparator(&target->journal, index, words);
	else
		watchpoint->foreign |= words[FUNCTION] & DWT_FUNCTION_KIND;
	*matched = !watchpoint->foreign && words[FUNCTION] & DWT_FUNCTION_MATCHED;
	return !watchpoint->foreign;
}

int cyc_watchpoints_are_ignored(struct cyc_target *target, bool *ignored, struct cyc_error *err)
{
	uint32_t demcr = 0;
	int status = cyc_target_read(target, DEMCR, &demcr, 1, err);

	if (!status)
		status = cyc_target_poll(target, err);
	*ignored = !status && !target->state.debug_enabled && !(demcr & DEMCR_MON_EN);
	return status;
}

const uint32_t *cyc_watchpoint_queue_read(struct cyc_batch *batch, uint32_t index)
{
	return cyc_batch_read(batch, DWT_FUNCTION(index));
}
