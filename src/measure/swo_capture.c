/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/swo_capture.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/swo_check.h"

#define HOLD_NS (120 * CYC_NS_PER_MS)
#define CHECK_NS (10 * CYC_NS_PER_MS)
/* At 2 Mbaud, a probe's smallest buffer takes five times as long to fill. */
#define PAUSE_NS CYC_NS_PER_MS
/* Long enough for a packet to get from the chip to us; and through OpenOCD. */
#define DRAIN_NS (20 * CYC_NS_PER_MS)
#define INDIRECT_DRAIN_NS (100 * CYC_NS_PER_MS)
#define SMALL_READ 256

static int restart(struct cyc_capture *capture, bool rearm, struct cyc_error *err)
{
	struct cyc_target *target = capture->job->target;

	capture->itm = (struct cyc_itm){ .handler = cyc_timeline_take, .context = &capture->timeline };
	capture->resets = target->resets;
	capture->was_rearmed |= rearm;
	return cyc_swo_port_restart(target, &capture->port, rearm, err);
}

int cyc_capture_open(struct cyc_capture *capture, struct cyc_job *job,
		     void (*handler)(void *context, const struct cyc_trace_event *event), void *context,
		     struct cyc_error *err)
{
	enum cyc_stamps stamps = CYC_STAMPS_UNPROVEN;
	/* So that PC samples come in sleep too, and can prove the stream whole. */
	int status = cyc_target_count_sleep(job->target, err);

	if (!status)
		status = cyc_swo_port_open(job->target, job->clock_hz, &capture->port, err);
	if (!status)
		status = cyc_swo_check_stamps(job->target, &capture->port, job->clock_hz, &stamps, err);
	capture->timeline.stamps_whole = stamps == CYC_STAMPS_WHOLE;
	/* Captures of a Cortex-M4 and an M7 show theirs one short. */
	capture->timeline.doubts_stamps =
		stamps == CYC_STAMPS_UNPROVEN && job->target->core.architecture != CYC_ARMV7M;
	capture->job = job;
	capture->is_open = true;
	capture->timeline.handler = handler;
	capture->timeline.context = context;
	capture->timeline.wary_events = CYC_TIMELINE_WARY_EVENTS;
	capture->timeline.sample_period = CYC_SWO_SAMPLE_CYCLES;
	return status ? status : restart(capture, false, err);
}

/* Where a reset or a halt fell in the stream is unknown, so all since the last check goes with it. */
static int check_target(struct cyc_capture *capture, struct cyc_error *err)
{
	struct cyc_target *target = capture->job->target;
	bool intact = true;
	const int status = cyc_swo_port_poll(target, &intact, err);
	const bool was_reset = target->resets != capture->resets || !intact;

	capture->check_ns = cyc_clock_now();
	if (status)
		return status;
	if (!was_reset && !target->state.halted) {
		capture->vouched = capture->timeline.dated;
		return 0;
	}
	cyc_timeline_release(&capture->timeline, capture->vouched);
	cyc_timeline_restart(&capture->timeline, was_reset ? CYC_DROP_RESET : CYC_DROP_FOREIGN_STOP, true);
	return restart(capture, was_reset, err);
}

int cyc_capture_read(struct cyc_capture *capture, struct cyc_error *err)
{
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	size_t size = 0;
	bool lost;
	const int status =
		cyc_link_swo_read(capture->job->target->link, bytes, sizeof(bytes), &size, &lost, err);

	/* A probe that is behind gives its largest answer each time. */
	capture->is_idle = size < SMALL_READ;
	capture->is_drained = capture->is_idle || size < capture->largest_read;
	capture->largest_read = CYC_MAX(capture->largest_read, size);
	if (status)
		return status;
	/* The hole may lie anywhere in what the probe still holds. */
	if (lost) {
		capture->overruns++;
		cyc_timeline_restart(&capture->timeline, CYC_DROP_OVERFLOW, false);
		return restart(capture, false, err);
	}
	if (!size) {
		cyc_itm_flush(&capture->itm);
		return 0;
	}
	cyc_itm_feed(&capture->itm, bytes, size);
	capture->anchor_ns = cyc_clock_now();
	capture->anchor_time = capture->job->cycles = cyc_timeline_now(&capture->timeline);
	return 0;
}

int cyc_capture_step(struct cyc_capture *capture, uint64_t deadline_ns, struct cyc_error *err)
{
	int status = 0;

	for (uint64_t now = cyc_clock_now(); !status && now < deadline_ns && !capture->was_rearmed;
	     now = cyc_clock_now()) {
		capture->read_ns = now;
		status = cyc_capture_read(capture, err);
		if (!status && now - capture->check_ns > CHECK_NS)
			status = check_target(capture, err);
		if (!status && now - capture->release_ns > HOLD_NS &&
		    capture->check_ns > capture->release_ns) {
			cyc_timeline_release(&capture->timeline, capture->release_count);
			capture->release_count = capture->timeline.count;
			capture->release_ns = cyc_clock_now();
		}
		if (capture->is_idle)
			cyc_clock_sleep_until(now + PAUSE_NS);
	}
	return status;
}

int cyc_capture_flush(struct cyc_capture *capture, struct cyc_error *err)
{
	cyc_itm_flush(&capture->itm);

	const int status = check_target(capture, err);

	if (!status)
		cyc_timeline_release(&capture->timeline, capture->timeline.dated);
	return status;
}

int cyc_capture_restart(struct cyc_capture *capture, enum cyc_drop_cause cause, struct cyc_error *err)
{
	cyc_timeline_restart(&capture->timeline, cause, true);
	cyc_timeline_release(&capture->timeline, capture->timeline.count);
	return restart(capture, false, err);
}

uint64_t cyc_capture_drain_time(const struct cyc_capture *capture)
{
	return cyc_clock_now() +
	       (capture->job->target->link->info.is_indirect ? INDIRECT_DRAIN_NS : DRAIN_NS);
}

void cyc_capture_interrupt(struct cyc_capture *capture)
{
	cyc_timeline_release(&capture->timeline, capture->vouched);
	cyc_timeline_restart(&capture->timeline, CYC_DROP_LINK, true);
}

int cyc_capture_resume(struct cyc_capture *capture, struct cyc_error *err)
{
	return restart(capture, true, err);
}

uint64_t cyc_capture_host_time(const struct cyc_capture *capture, uint64_t time)
{
	const double ago = (double)(capture->anchor_time - CYC_MIN(time, capture->anchor_time));
	const uint64_t ago_ns = (uint64_t)(ago / (double)capture->job->clock_hz * (double)CYC_NS_PER_S);

	return capture->anchor_ns - CYC_MIN(ago_ns, capture->anchor_ns);
}

/* The port has the highest rate up to --swo that works, so asking for more may change nothing. */
static const char *overflow_remedy(const struct cyc_capture *capture)
{
	const struct cyc_swo_port *port = &capture->port;
	const uint32_t divisor = port->trace_hz / port->baud;

	if (divisor <= 1)
		return "this is the chip's highest rate";
	if (port->trace_hz / (divisor - 1) <= capture->job->target->link->info.swo_baud)
		return "a higher rate needs a faster probe or a better wire";
	return "raise --swo";
}

static void report(const struct cyc_capture *capture)
{
	const struct cyc_timeline *timeline = &capture->timeline;
	const struct cyc_label baud = cyc_format_count(capture->port.baud);
	struct cyc_job *job = capture->job;

	if (timeline->overflows > capture->excused_overflows)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"the chip's trace buffer overflowed (%s in all) at %s baud, and what it lost is not "
			"counted; %s",
			cyc_format_count(timeline->overflows - capture->excused_overflows).text, baud.text,
			overflow_remedy(capture));
	if (capture->overruns)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"the probe reported lost SWO bytes (%s in all), which are not counted; it or this "
			"computer is too slow for %s baud",
			cyc_format_count(capture->overruns).text, baud.text);
	if (timeline->losses)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"SWO bytes were lost or damaged without notice (%s in all), so only figures that "
			"could be checked were kept, and those are more often short; lower --swo, and keep "
			"the "
			"core clock steady",
			cyc_format_count(timeline->losses).text);
	if (!timeline->proofs && timeline->count && timeline->doubts_stamps)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"this core's timestamps could not be checked against its cycle counter, since %s, "
			"so the bounds allow a cycle for each",
			capture->port.has_samples ? "it was never awake for long" : "--swo is too slow");
}

void cyc_capture_close(struct cyc_capture *capture)
{
	if (!capture->is_open)
		return;
	cyc_link_swo_stop(capture->job->target->link);
	report(capture);
	capture->is_open = false;
}
