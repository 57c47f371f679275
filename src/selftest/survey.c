/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "selftest/survey.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "firmware/core_clock.h"
#include "firmware/verify.h"
#include "measure/calls/poll/poll.h"
#include "probe/speed.h"
#include "result/names.h"
#include "target/comparators.h"
#include "target/counter.h"

#include <stdarg.h>
#include <stdio.h>

#define FIRST_RAM_ADDRESS 0x20000000U

struct survey {
	struct cyc_target *target;
	struct cyc_image *image;
	json_t *root;
	json_t *abilities;
	int failed; /* Jansson's status: -1 once memory has run out */
};

static void put(struct survey *survey, const char *key, json_t *value)
{
	survey->failed |= json_object_set_new(survey->root, key, value);
}

CYC_PRINTF(4, 5)
static void ability(struct survey *survey, const char *name, bool available, const char *format, ...)
{
	char detail[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	survey->failed |= json_object_set_new(
		survey->abilities, name,
		json_pack("{sb ss}", "available", available, "detail", cyc_text_clean(detail)));
}

static const char *state_name(const struct cyc_core_state *state)
{
	if (state->halted)
		return "halted";
	return state->locked_up ? "locked up" : "running";
}

static void describe_hardware(struct survey *survey)
{
	const struct cyc_target *target = survey->target;
	const struct cyc_link_info *link = &target->link->info;
	const struct cyc_core_info *core = &target->core;

	put(survey, "schema", json_integer(1));
	put(survey, "probe", json_string(link->name));
	put(survey, "probe_product", json_string(link->product));
	if (link->speed_hz)
		put(survey, "speed_hz", json_integer(link->speed_hz));
	if (link->advice[0])
		put(survey, "probe_advice", json_string(link->advice));
	if (link->port[0])
		put(survey, "port", json_string(link->port));
	put(survey, "round_trip_seconds", json_real(cyc_seconds(target->round_trip_ns)));
	put(survey, "core", json_string(core->name));
	put(survey, "revision", json_string(core->revision));
	put(survey, "architecture", json_string(cyc_architecture_name(core->architecture)));
	put(survey, "state", json_string(state_name(&target->state)));
	if (core->chip)
		put(survey, "chip", json_string(core->chip->name));
	if (core->chip && core->chip->cores)
		put(survey, "cores", json_string(core->chip->cores));
	put(survey, "breakpoints",
	    json_pack("{si si}", "total", (int)core->breakpoints, "free", (int)cyc_breakpoints_free(target)));
	put(survey, "watchpoints",
	    json_pack("{si si}", "total", (int)core->watchpoints, "free",
		      (int)cyc_watchpoints_free(target, CYC_WATCH_HALT_ON_WRITE)));
}

static int judge_speed(struct survey *survey, struct cyc_error *err)
{
	struct cyc_link *link = survey->target->link;
	struct cyc_speed_limit limit = { 0 };
	const int status = link->ops->set_speed && !link->info.speed_is_auto
				   ? cyc_speed_find_limit(link, &limit, err)
				   : 0;

	/* The target may have gone to sleep meanwhile, which is no reason to withhold the rest. */
	if (status || !limit.hz)
		return cyc_link_may_recover(status) ? 0 : status;
	put(survey, "max_speed_hz", json_integer(limit.hz));
	put(survey, "max_speed_gain", json_real(limit.gain));
	if (limit.hz == link->info.speed_hz)
		ability(survey, "faster_clock", false, "this probe and its wires take no higher SWD clock");
	else
		ability(survey, "faster_clock", true,
			"--speed auto takes %s, at which reads were %.1f times as fast",
			cyc_format_frequency(limit.hz).text, limit.gain);
	return 0;
}

static int describe_clock(struct survey *survey, uint64_t given_hz, struct cyc_error *err)
{
	struct cyc_clock_event chosen = { .hz = given_hz, .source = CYC_CLOCK_GIVEN };
	struct cyc_core_clock clock = { 0 };
	const int status = given_hz ? 0 : cyc_core_clock_measure(survey->target, survey->image, &clock, err);
	char text[256];

	if (status)
		return status;
	if (!given_hz)
		chosen = cyc_core_clock_choose(&clock);
	if (!chosen.hz) {
		ability(survey, "times", false,
			"the clock cannot be measured%s, so there are cycles only; give --clock",
			survey->target->state.halted ? " on a halted core" : "");
		return 0;
	}
	put(survey, "clock_hz", json_integer((json_int_t)chosen.hz));
	put(survey, "clock_source", json_string(cyc_clock_source_name(chosen.source)));
	put(survey, "clock_error", json_real(chosen.error));
	if (cyc_core_clock_disagrees(&clock, text, sizeof(text)))
		ability(survey, "times", true, "%s", text);
	return 0;
}

static void judge_halting(struct survey *survey)
{
	const struct cyc_target *target = survey->target;
	const struct cyc_chip *chip = target->core.chip;
	const uint32_t watchpoints = cyc_watchpoints_free(target, CYC_WATCH_HALT_ON_PC);
	enum cyc_counter_kind counter;
	struct cyc_error why;

	if (cyc_counter_choose(target, &counter, &why)) {
		ability(survey, "measure", false, "%s", why.message);
		return;
	}
	if (cyc_breakpoints_free(target))
		ability(survey, "measure", true, "exact cycles%s, at two halts a call%s",
			counter == CYC_COUNTER_SYSTICK ? " by SysTick" : "",
			cyc_breakpoint_reaches(target, FIRST_RAM_ADDRESS) ? "" : "; code in RAM gets bounds");
	else
		ability(survey, "measure", watchpoints > 0, "%s; remove your debugger's breakpoints",
			watchpoints ? "bounds only, since no breakpoint is free"
				    : "no breakpoint or watchpoint is free");

	/* The debug block of these STM32s has a clock of its own, which is off after a reset. */
	const char *proviso = chip && chip->architecture == CYC_ARMV6M && !chip->pauses_itself
				      ? ", if the firmware has turned the debug block's clock on"
				      : "";

	if (chip && (chip->pauses_itself || chip->watchdogs[0].address))
		ability(survey, "freeze_watchdog", true,
			"the chip's watchdogs stop while the core is halted%s", proviso);
	else
		ability(survey, "freeze_watchdog", false,
			"cyccnt cannot stop this chip's watchdog; if it resets the chip in a halt, use "
			"--no-halt");
	if (chip && (chip->pauses_itself || chip->timers[0].address))
		ability(survey, "freeze_timers", true,
			"--freeze timers stops them while the core is halted%s", proviso);
	else
		ability(survey, "freeze_timers", false, "cyccnt cannot stop this chip's timers");
}

static int judge_polling(struct survey *survey, struct cyc_error *err)
{
	enum cyc_watch_purpose purpose;
	struct cyc_error why;
	int status = cyc_target_need_counter(survey->target, &why);

	if (!status)
		status = cyc_poll_prove(survey->target, &purpose, &why);
	if (status && status != CYC_UNSUPPORTED) {
		*err = why;
		return status;
	}
	ability(survey, "poll", !status, "%s",
		status ? why.message : "measure --no-halt gives bounds without any halt");
	return 0;
}

static void judge_tracing(struct survey *survey)
{
	const struct cyc_core_info *core = &survey->target->core;

	if (!core->has_trace)
		ability(survey, "trace", false, "this %s sends no trace over SWO", core->name);
	else if (core->counter == CYC_COUNTER_WIPED)
		ability(survey, "trace", false, "it needs a DWT that stays on");
	else
		ability(survey, "trace", true,
			"measure --swo BAUD times %s without any halt, if SWO is wired",
			core->architecture == CYC_ARMV7M ? "handlers, and functions that have a stack frame,"
							 : "calls");
	ability(survey, "irq", true, "%s",
		core->has_trace ? "every run with --swo BAUD, and means with --no-halt; else by halts"
				: "means with --no-halt; else by halts");
}

static void judge_sampling(struct survey *survey)
{
	struct cyc_error why;

	if (cyc_target_need_pcsr(survey->target, &why))
		ability(survey, "sample", false, "%s", why.message);
	else if (survey->target->state.halted)
		ability(survey, "sample", true, "once the core runs; resume it in your debugger");
	else
		ability(survey, "sample", true, "a profile without any halt");
}

static int judge_image(struct survey *survey, struct cyc_error *err)
{
	struct cyc_comparison comparison;
	struct cyc_error why;

	if (!survey->image) {
		ability(survey, "names", false, "addresses only; give the firmware's ELF with -e");
		return 0;
	}

	const struct cyc_image_info *info = cyc_image_info(survey->image);
	const int status = cyc_verify_all(survey->target, survey->image, &comparison, err);

	if (status)
		return status;
	put(survey, "image",
	    json_pack("{ss ss sb}", "name", info->name, "hash", info->hash, "matches", !comparison.differs));
	if (comparison.differs) {
		cyc_verify_explain(survey->image, &comparison, &why);
		ability(survey, "names", false, "%s", why.message);
		return 0;
	}
	ability(survey, "names", true, "%s functions; %s %s bytes of code in flash match the target",
		cyc_format_count(info->function_count).text,
		comparison.hidden_in_sleep ? "between sleeps," : "all",
		cyc_format_count(comparison.compared).text);
	ability(survey, "lines", info->has_lines, "%s",
		info->has_lines
			? "regions by source line, and inlined code"
			: "the ELF has no debug information; build with -g, which does not change the code");
	return 0;
}

int cyc_survey(struct cyc_target *target, struct cyc_image *image, uint64_t clock_hz, json_t **result,
	       struct cyc_error *err)
{
	struct survey survey = {
		.target = target, .image = image, .root = json_object(), .abilities = json_object()
	};
	int status = cyc_comparators_survey(target, err);

	if (!status)
		status = cyc_target_poll(target, err);
	if (!status) {
		describe_hardware(&survey);
		judge_sampling(&survey);
		judge_halting(&survey);
		status = judge_polling(&survey, err);
	}
	if (!status) {
		judge_tracing(&survey);
		status = judge_image(&survey, err);
	}
	if (!status)
		status = describe_clock(&survey, clock_hz, err);
	if (!status)
		status = judge_speed(&survey, err);
	put(&survey, "abilities", survey.abilities);
	if (!status && survey.failed)
		status = cyc_fail_memory(err);
	if (status)
		json_decref(survey.root);
	else
		*result = survey.root;
	return status;
}
