/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_RESULT_H
#define CYC_RESULT_RESULT_H

#include "image/image.h"
#include "result/event.h"
#include "result/series.h"
#include "result/shares.h"

/* The one result model: what the events of a job, or a range of a recording, add up to. Anyone may read
 * the fields, at any moment between two events; only this folder writes them. All text is clean
 * (cyc_text_clean) and owned by the result, and is NULL where unknown. Times called at_ns count from
 * started_ns. Memory follows the size of the code and not the length of the run. */

/* Over all series; later calls are counted and not kept. 72 MB. */
#define CYC_RESULT_KEPT_MAX 1500000
#define CYC_RESULT_NOTES_MAX 100
#define CYC_RESULT_LOAD_MAX 512

struct cyc_slowest {
	bool known;
	uint64_t cycles;
	uint32_t return_address;
	uint32_t arguments[4];
	struct cyc_call_details details;
};

struct cyc_timing {
	char *name;
	enum cyc_method method;
	uint32_t address;
	uint32_t end_address; /* of a region, else 0 */
	bool masked;
	bool own; /* see cyc_timing_counts_own() */
	enum cyc_place place;
	bool calibrated;
	uint32_t overhead;
	struct cyc_series series;
	struct cyc_series own_series; /* beside elapsed time, of those calls whose interrupts were traced */
	uint64_t drops[CYC_DROP_CAUSE_COUNT];
	struct cyc_slowest slowest; /* see cyc_timing_slowest() */
	struct cyc_trees trees;
};

struct cyc_irq {
	uint32_t exception;
	char *name;
	enum cyc_method method;
	struct cyc_series series[CYC_IRQ_SERIES_COUNT];
	uint64_t drops[CYC_DROP_CAUSE_COUNT];
};

struct cyc_task {
	uint64_t id;
	char *name;
	bool is_handler;
};

struct cyc_reading {
	uint32_t timing; /* its index */
	char *core;
	uint64_t before;
	uint64_t after;
};

/* Where the core was when it was not running code. */
enum cyc_sample_state {
	CYC_SAMPLE_ASLEEP,
	CYC_SAMPLE_HALTED,
	CYC_SAMPLE_UNREADABLE,
	CYC_SAMPLE_STATE_COUNT,
};

/* A state's key in cyc_result.functions; it is above every address. */
#define CYC_STATE_KEY(state) ((UINT64_C(1) << 32) + (uint64_t)(state))

/* The slices that began in one step of time. */
struct cyc_load_point {
	uint64_t at_ns; /* a multiple of load_step_ns */
	uint64_t ns;
	uint64_t samples; /* with those of the states */
	uint64_t states[CYC_SAMPLE_STATE_COUNT];
};

struct cyc_texts {
	char **items;
	size_t count;
	size_t capacity;
};

struct cyc_result {
	struct cyc_image *image; /* may be NULL */
	char *label;
	uint64_t started_ns; /* since 1970; 0 if unknown */
	char *probe;
	char *core;
	char *chip;
	struct cyc_clock_event clock;       /* hz is 0 if unknown */
	struct cyc_progress_event progress; /* the sums */
	struct cyc_texts notes;
	struct cyc_texts incomplete; /* the reasons; none if the job did all that was asked */

	CYC_ARRAY(struct cyc_timing) timings; /* by id */
	CYC_ARRAY(struct cyc_irq) irqs;
	CYC_ARRAY(struct cyc_reading) readings;
	size_t kept; /* calls, over all series */
	struct cyc_values values;
	struct cyc_recorded recorded;

	/* For rows with names, in order, see report/rows.h. */
	struct cyc_map pcs; /* samples by address */
	/* By a function's address, an address outside any function, or CYC_STATE_KEY(). Its total is the
	 * number of all samples. */
	struct cyc_shares functions;
	struct cyc_shares task_shares; /* by task id */
	CYC_ARRAY(struct cyc_task) tasks;
	/* A tree of addresses, outermost first; see cyc_stack_parent(). A count is the number of stacks that
	 * end at that node. */
	struct cyc_map stacks;
	uint64_t stack_count;
	/* In order of time, without empty steps. The step doubles as the run grows. */
	CYC_ARRAY(struct cyc_load_point) load;
	uint64_t load_step_ns;

	struct cyc_map scratch;
};

/* Takes a reference to image. image and label may be NULL. */
int cyc_result_new(struct cyc_image *image, const char *label, uint64_t started_ns,
		   struct cyc_result **result, struct cyc_error *err);
void cyc_result_free(struct cyc_result *result);

int cyc_result_add(struct cyc_result *result, const struct cyc_event *event, struct cyc_error *err);
struct cyc_sink cyc_result_sink(struct cyc_result *result);

int cyc_result_set_label(struct cyc_result *result, const char *label, struct cyc_error *err);

/* Forgets figures, sums and notes; the source, the clock and what was declared stay. */
void cyc_result_clear(struct cyc_result *result);

/* True once something was measured: a call, a sample or an interrupt. */
bool cyc_result_has_figures(const struct cyc_result *result);

/* The same, but a dropped call counts too. */
bool cyc_result_has_findings(const struct cyc_result *result);

/* Whether its timings are the places that hold interrupts off. No job gives both kinds. */
static inline bool cyc_result_has_places(const struct cyc_result *result)
{
	return result->timings.count && result->timings.items[0].place;
}

bool cyc_result_has_trees(const struct cyc_result *result);

/* Cycles as seconds; only where clock.hz is known. */
static inline double cyc_result_seconds(const struct cyc_result *result, double cycles)
{
	return cycles / (double)result->clock.hz;
}

/* NULL if it was never declared. */
struct cyc_irq *cyc_result_irq(const struct cyc_result *result, uint32_t exception);
struct cyc_task *cyc_result_task(const struct cyc_result *result, uint64_t id);

/* The caller and arguments of the slowest call, or NULL if they were not seen. */
const struct cyc_slowest *cyc_timing_slowest(const struct cyc_timing *timing);

/* Whether its figures are own time, without interrupts and other tasks; else they are elapsed time. A timing
 * whose calls all waited is elapsed time too. */
bool cyc_timing_counts_own(const struct cyc_timing *timing);

/* The activations seen: the size of its largest series. From sampling, all that there were. */
uint64_t cyc_irq_count(const struct cyc_irq *irq);

uint64_t cyc_drops_total(const uint64_t drops[CYC_DROP_CAUSE_COUNT]);

/* Nodes of cyc_result.stacks are numbered from 1, as their entry's index plus 1, and follow their parent.
 * The parent of an outermost frame is 0. */
static inline size_t cyc_stack_parent(const struct cyc_count *node)
{
	return (size_t)(node->key >> 32);
}

static inline uint32_t cyc_stack_pc(const struct cyc_count *node)
{
	return (uint32_t)node->key;
}

/* For the store, which adds up what it reads. They return false, or 0, when memory runs out. */
bool cyc_result_add_load(struct cyc_result *result, const struct cyc_load_point *point, uint64_t step_ns);
bool cyc_result_add_reading(struct cyc_result *result, const struct cyc_reading_event *reading);
bool cyc_result_keep(struct cyc_result *result, struct cyc_series *series, uint64_t at_ns,
		     const struct cyc_call *call);
size_t cyc_result_add_frame(struct cyc_result *result, size_t parent, uint32_t pc, uint64_t count);

#endif
