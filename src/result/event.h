/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_EVENT_H
#define CYC_RESULT_EVENT_H

#include "base/error.h"
#include "base/map.h"
#include "result/details.h"
#include "result/figure.h"
#include "result/place.h"
#include "result/tree.h"
#include "result/values.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A job tells what it finds as a series of events. The result adds them up and the store keeps them, so
 * a live run and a recording give the same report. Recordings hold these enums: add to their ends only. */

enum cyc_clock_source {
	CYC_CLOCK_UNKNOWN,
	CYC_CLOCK_GIVEN,    /* --clock */
	CYC_CLOCK_MEASURED, /* the counter against host time */
	CYC_CLOCK_FIRMWARE, /* SystemCoreClock */
	CYC_CLOCK_SOC,      /* fixed by the product */
};

enum cyc_notice_level {
	CYC_NOTICE_STATUS,     /* of the moment ("armed"); shown live and not kept */
	CYC_NOTICE_NOTE,       /* belongs with the figures */
	CYC_NOTICE_INCOMPLETE, /* why the job ended short: exit status 4 */
};

struct cyc_source_event {
	const char *probe; /* "cmsis-dap:SERIAL" */
	const char *core;  /* "Cortex-M4 r0p1" */
	const char *chip;  /* NULL if unknown */
};

/* Replaces any earlier one. */
struct cyc_clock_event {
	uint64_t hz;
	double error; /* relative, 95%; 0 if given */
	enum cyc_clock_source source;
};

/* Declares a timing before its first call; sent again, it updates it. Ids count from 0. */
struct cyc_timing_event {
	uint32_t id;
	const char *name;
	enum cyc_method method;
	uint32_t address;
	uint32_t end_address; /* of a region, else 0 */
	bool masked;          /* interrupts were masked during its calls */
	bool calibrated;
	uint32_t overhead; /* cycles that were subtracted for each stop, if calibrated */
	bool own;          /* interrupts and other tasks are left out, except from calls that waited */
	enum cyc_place place;
};

struct cyc_call_event {
	uint32_t id;
	struct cyc_call call;
	/* Sent with a call that is the slowest so far, where the method can see them. */
	bool has_context;
	uint32_t return_address;
	uint32_t arguments[4];                  /* r0 to r3 at the entry */
	const struct cyc_call_details *details; /* may be NULL */
	const struct cyc_recorded_value *values;
	size_t value_count;
	bool has_own; /* call is elapsed time, and this is the same without interrupts */
	struct cyc_call own;
};

struct cyc_drop_event {
	uint32_t id;
	enum cyc_drop_cause cause;
	uint64_t count;
};

/* What happened since the last such event; sent at least twice a second and at the end. */
struct cyc_progress_event {
	uint64_t ns; /* spent measuring */
	uint64_t cycles;
	uint64_t halts;
	uint64_t halted_ns;
	uint64_t resets;
};

/* The samples of one time slice. Slices are independent, samples inside one are not. */
struct cyc_slice_event {
	uint64_t ns;
	const struct cyc_map *pcs; /* samples by address */
	uint64_t asleep;
	uint64_t halted;
	uint64_t unreadable;
	const struct cyc_map *tasks; /* samples by task id, counted apart from pcs; may be NULL */
};

/* Names a task id before a slice uses it. */
struct cyc_task_event {
	uint64_t id;
	const char *name;
	bool is_handler;
};

/* The innermost address of a stack that was taken while the core slept. */
#define CYC_STACK_ASLEEP UINT32_MAX

struct cyc_stack_event {
	const uint32_t
		*pcs; /* innermost first; each lies inside its function and line, so no return address */
	size_t depth;
};

/* Declares an exception before its first figure. */
struct cyc_irq_event {
	uint32_t exception;
	const char *name;
	enum cyc_method method;
};

struct cyc_irq_figure_event {
	uint32_t exception;
	enum cyc_irq_series series;
	struct cyc_call figure;
	bool is_summed; /* it adds to the statistics, and is not kept by itself */
};

struct cyc_estimate_event {
	bool is_irq;
	uint32_t id;                /* of a timing, or the exception */
	enum cyc_irq_series series; /* for a timing, duration or own */
	struct cyc_estimate estimate;
};

struct cyc_irq_drop_event {
	uint32_t exception;
	enum cyc_drop_cause cause;
	uint64_t count;
};

struct cyc_notice_event {
	enum cyc_notice_level level;
	const char *text;
	bool is_failure; /* the caller gets it as an error too, so it is kept and not shown live */
};

/* A call of a timing, known by two readings of a counter that all cores share. */
struct cyc_reading_event {
	uint32_t id;
	const char *core;
	uint64_t before;
	uint64_t after; /* not below before */
};

enum cyc_event_kind {
	CYC_EVENT_SOURCE,
	CYC_EVENT_CLOCK,
	CYC_EVENT_TIMING,
	CYC_EVENT_CALL,
	CYC_EVENT_DROP,
	CYC_EVENT_PROGRESS,
	CYC_EVENT_SLICE,
	CYC_EVENT_TASK,
	CYC_EVENT_STACK,
	CYC_EVENT_IRQ,
	CYC_EVENT_IRQ_FIGURE,
	CYC_EVENT_IRQ_DROP,
	CYC_EVENT_NOTICE,
	CYC_EVENT_READING,
	CYC_EVENT_VARIABLE,
	CYC_EVENT_VALUES,
	CYC_EVENT_ESTIMATE,
	CYC_EVENT_TREES,
};

struct cyc_event {
	enum cyc_event_kind kind;
	uint64_t at_ns; /* since the job began: the start of a call or slice, else the present */
	union {
		struct cyc_source_event source;
		struct cyc_clock_event clock;
		struct cyc_timing_event timing;
		struct cyc_call_event call;
		struct cyc_drop_event drop;
		struct cyc_progress_event progress;
		struct cyc_slice_event slice;
		struct cyc_task_event task;
		struct cyc_stack_event stack;
		struct cyc_irq_event irq;
		struct cyc_irq_figure_event irq_figure;
		struct cyc_irq_drop_event irq_drop;
		struct cyc_notice_event notice;
		struct cyc_reading_event reading;
		struct cyc_variable_event variable;
		struct cyc_values_event values;
		struct cyc_estimate_event estimate;
		struct cyc_trees_event trees;
	};
};

/* What an event points to lives only for the call. A failure ends the job. */
struct cyc_sink {
	int (*emit)(void *context, const struct cyc_event *event, struct cyc_error *err);
	void *context;
};

static inline int cyc_sink_emit(const struct cyc_sink *sink, const struct cyc_event *event,
				struct cyc_error *err)
{
	return sink->emit(sink->context, event, err);
}

#endif
