/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The DWT's cycle counter and PC sampler: turning them on, and proving that they work. */
#include "target/target.h"

#include "base/array.h"
#include "base/clock.h"

/* A core that is awake in this many readings, with a counter that never moves, has a stuck counter. */
#define AWAKE_READINGS 8
#define PROOF_NS (50 * CYC_NS_PER_MS)
#define STANDBY_NS (300 * CYC_NS_PER_MS)
#define STANDBY_ATTEMPTS 50

static bool may_have_counter(const struct cyc_core_info *core, uint32_t ctrl)
{
	/* ARMv6-M reads NOCYCCNT as 0 without having the counter. */
	return core->architecture & (CYC_ARMV7M | CYC_ARMV8M_MAINLINE) && !(ctrl & DWT_CTRL_NOCYCCNT);
}

/* The DWT reads as junk and ignores writes until TRCENA is set. */
int cyc_target_enable_dwt(struct cyc_target *target, struct cyc_error *err)
{
	uint32_t demcr;
	const int status = cyc_target_read(target, DEMCR, &demcr, 1, err);

	return status || demcr & DEMCR_TRCENA ? status
					      : cyc_target_write(target, DEMCR, demcr | DEMCR_TRCENA, err);
}

static int enable(struct cyc_target *target, uint32_t *ctrl, uint32_t *lsr, struct cyc_error *err)
{
	int status = cyc_target_enable_dwt(target, err);

	if (!status)
		status = cyc_target_read(target, DWT_CTRL, ctrl, 1, err);
	if (status || !may_have_counter(&target->core, *ctrl))
		return status;
	status = cyc_target_read(target, DWT_LSR, lsr, 1, err);
	if (!status && (*lsr & CORESIGHT_LSR_LOCKED) == CORESIGHT_LSR_LOCKED)
		status = cyc_target_write(target, DWT_LAR, CORESIGHT_KEY, err);
	if (status || *ctrl & DWT_CTRL_CYCCNTENA)
		return status;
	status = cyc_target_write(target, DWT_CTRL, *ctrl | DWT_CTRL_CYCCNTENA, err);
	return status ? status : cyc_target_read(target, DWT_CTRL, ctrl, 1, err);
}

int cyc_target_enable_counter(struct cyc_target *target, struct cyc_error *err)
{
	uint32_t ctrl;
	uint32_t lsr;

	return enable(target, &ctrl, &lsr, err);
}

/* A value that is not zero proves nothing; only movement does. A halted or sleeping core gets the benefit of
 * the doubt, and a job that then sees no cycles gives no figure. */
static int prove(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_core_info *core = &target->core;
	const uint64_t deadline = cyc_clock_now() + PROOF_NS;
	bool moved = core->counter != CYC_COUNTER_READY;
	uint32_t awake = 0;
	uint32_t first = 0;

	for (uint32_t reading = 0;
	     reading < AWAKE_READINGS || (awake < AWAKE_READINGS && cyc_clock_now() < deadline); reading++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *cyccnt = moved ? &first : cyc_batch_read(&batch, DWT_CYCCNT);
		const uint32_t *pcsr = cyc_batch_read(&batch, DWT_PCSR);
		const uint32_t *dhcsr = cyc_target_queue_status(&batch);
		const int status = cyc_target_run(target, &batch, err);

		if (status)
			return status;
		cyc_target_take_status(target, *dhcsr);
		if (!reading)
			first = *cyccnt;
		moved |= *cyccnt != first;
		core->has_pcsr |= *pcsr != 0;
		awake += !target->state.asleep && !target->state.halted;
		if ((moved || target->state.halted) && core->has_pcsr)
			return 0;
	}
	if (!moved && awake >= AWAKE_READINGS && !cyc_target_reads_zero(target))
		core->counter = CYC_COUNTER_STUCK;

	uint32_t pcsr = core->has_pcsr;
	const int status = pcsr ? 0 : cyc_target_read_awake(target, DWT_PCSR, &pcsr, err);

	core->has_pcsr = pcsr || (cyc_target_reads_zero(target) && !awake);
	return status;
}

/* What is read after a standby has turned the DWT off again means nothing. */
static int is_still_on(struct cyc_target *target, bool *is_on, struct cyc_error *err)
{
	uint32_t demcr = 0;
	const int status = cyc_target_read(target, DEMCR, &demcr, 1, err);

	*is_on = demcr & DEMCR_TRCENA;
	return status;
}

static int examine(struct cyc_target *target, bool *is_sure, struct cyc_error *err)
{
	struct cyc_core_info *core = &target->core;
	const bool mainline = core->architecture & (CYC_ARMV7M | CYC_ARMV8M_MAINLINE);
	uint32_t ctrl;
	int status = enable(target, &ctrl, &core->dwt_lsr, err);

	if (!status)
		status = is_still_on(target, is_sure, err);
	if (status)
		return status;
	if (!may_have_counter(core, ctrl))
		core->counter = CYC_COUNTER_ABSENT;
	else
		core->counter = ctrl & DWT_CTRL_CYCCNTENA ? CYC_COUNTER_READY : CYC_COUNTER_LOCKED;
	core->watchpoints = CYC_MIN(DWT_CTRL_NUMCOMP(ctrl), CYC_MAX_WATCHPOINTS);
	core->has_exception_counter = mainline && !(ctrl & DWT_CTRL_NOPRFCNT);
	core->has_trace = mainline && !(ctrl & DWT_CTRL_NOTRCPKT);
	core->has_pcsr = false;
	if (!*is_sure)
		return 0;
	status = prove(target, err);
	return status || (core->has_pcsr && core->counter != CYC_COUNTER_STUCK)
		       ? status
		       : is_still_on(target, is_sure, err);
}

int cyc_target_examine_dwt(struct cyc_target *target, struct cyc_error *err)
{
	const uint64_t deadline = cyc_clock_now() + STANDBY_NS;

	for (uint32_t attempt = 0; attempt < STANDBY_ATTEMPTS || cyc_clock_now() < deadline; attempt++) {
		bool is_sure = false;
		const int status = examine(target, &is_sure, err);

		if (status || is_sure)
			return status;
		cyc_target_pause_at_random();
	}
	/* A core without a counter may have no DWT at all, and then no TRCENA either. */
	if (target->core.counter != CYC_COUNTER_ABSENT)
		target->core.counter = CYC_COUNTER_WIPED;
	return prove(target, err);
}

int cyc_target_need_counter(const struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_core_info *core = &target->core;

	if (core->counter == CYC_COUNTER_READY)
		return 0;
	if (core->counter == CYC_COUNTER_WIPED)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the DWT is turned off again as soon as it is on, by standby or by the "
				"firmware; have "
				"the firmware keep the debug units on");
	if (core->counter == CYC_COUNTER_ABSENT)
		cyc_error_set(err, CYC_UNSUPPORTED, "this %s has no cycle counter", core->name);
	else if (core->counter == CYC_COUNTER_LOCKED)
		cyc_error_set(err, CYC_UNSUPPORTED,
			      "the DWT is locked: it ignores writes even after the key in DWT_LAR, so its "
			      "cycle counter "
			      "stays off until the firmware sets DWT_CTRL.CYCCNTENA itself");
	else
		cyc_error_set(
			err, CYC_UNSUPPORTED,
			"the cycle counter is on but does not move; Secure code or a trace clock that is off "
			"can stop it");
	if (core->counter == CYC_COUNTER_ABSENT)
		cyc_error_append(err, "; calls are timed with SysTick, by halts only");
	else if (core->has_pcsr)
		cyc_error_append(err, "; 'cyccnt sample' still works");
	return CYC_UNSUPPORTED;
}

int cyc_target_need_pcsr(const struct cyc_target *target, struct cyc_error *err)
{
	if (target->core.counter == CYC_COUNTER_WIPED)
		return cyc_target_need_counter(target, err);
	if (target->core.has_pcsr && target->sleep_bus == CYC_SLEEP_STALLS)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this chip answers WAIT while it sleeps, so samples would miss its sleep, "
				"and too many would fall just after each wake-up; have the firmware keep the "
				"debug clock on in sleep, or use "
				"'cyccnt measure'");
	if (target->core.has_pcsr)
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"this %s cannot be sampled: its DWT_PCSR reads 0, so the chip was built without it%s",
			target->core.name,
			target->core.counter == CYC_COUNTER_READY ? "; 'cyccnt measure' still works" : "");
}
