/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_FIGURES_H
#define CYC_DAEMON_FIGURES_H

#include "daemon/gauges.h"
#include "daemon/rhythm.h"
#include "result/result.h"

/* What is known of a board at this moment, and its running totals: plain data of a fixed size, which a
 * reader copies under the board's lock. */

/* Bucket i holds calls of up to 2^(i + 4) cycles; the last has no limit. */
#define CYC_CALL_BUCKETS 28
#define CYC_FIRST_BUCKET_BITS 4

#define CYC_LABEL_SIZE 160
#define CYC_REASON_SIZE 512

enum cyc_board_state {
	CYC_BOARD_STARTING,
	CYC_BOARD_SAMPLING,
	CYC_BOARD_IDLE, /* attached, and takes jobs, but does not sample */
	CYC_BOARD_BUSY, /* with a job */
	CYC_BOARD_LENT,
	CYC_BOARD_DOWN,
	CYC_BOARD_STATE_COUNT,
};

struct cyc_timed_figures {
	char name[CYC_LABEL_SIZE];
	char error[CYC_REASON_SIZE];
	uint64_t buckets[CYC_CALL_BUCKETS];
	uint64_t count;
	uint64_t cycles;
	uint64_t uncertainty; /* the sum of the distances from low to high */
	uint64_t drops[CYC_DROP_CAUSE_COUNT];
	uint64_t budget;
	uint64_t over_budget;
	enum cyc_method method; /* auto until it is known */
	bool budget_in_ns;
	bool is_irq, is_period; /* as in struct cyc_timed */
	uint32_t exception;     /* of an interrupt; 0 until it is known */
	struct cyc_rhythm rhythm;

	/* When a call last did each, on the host's clock; 0 for never. */
	uint64_t decided_ns; /* kept or broke the budget */
	uint64_t undecided_ns;
	uint64_t too_short_ns;
	uint64_t dropped_ns; /* for any other cause */
	enum cyc_drop_cause dropped_for;
	char unchecked[CYC_LABEL_SIZE]; /* why the budget is not being checked; see
					   cyc_figures_review_budgets() */
};

struct cyc_function_figures {
	char name[CYC_LABEL_SIZE];
	uint64_t samples;
};

struct cyc_figures {
	char name[CYC_MAX_BOARD_NAME + 1];
	enum cyc_board_state state;
	uint64_t state_since_ns; /* since 1970 */
	bool allow_halt;
	uint64_t rate_hz;
	char probe[CYC_LABEL_SIZE];
	char core[64];
	char chip[64];
	bool halted;
	bool locked_up;
	uint64_t clock_hz;

	char image_name[CYC_LABEL_SIZE]; /* both empty unless an image matches the target */
	char image_hash[65];

	/* Each is empty while there is no such trouble. */
	char error[CYC_REASON_SIZE];
	char image_error[CYC_REASON_SIZE];
	char storage_error[CYC_REASON_SIZE];
	char last_error[CYC_REASON_SIZE];
	uint64_t last_error_ns; /* since 1970 */

	uint64_t samples; /* with those of the states */
	uint64_t states[CYC_SAMPLE_STATE_COUNT];
	uint64_t other_samples; /* in code without a label of its own */
	uint64_t cycles;
	uint64_t sampled_ns;
	uint64_t halts;
	uint64_t resets; /* that no job asked for */
	uint64_t outages;
	uint64_t jobs;
	size_t queued;

	struct cyc_function_figures functions[CYC_MAX_FUNCTION_LABELS];
	size_t function_count;
	struct cyc_timed_figures timed[CYC_MAX_SITES];
	size_t timed_count;
	struct cyc_gauge gauges[CYC_MAX_SITES]; /* none while the board is not read */
	size_t gauge_count;
};

/* Which functions have earned a label. Zero-initialise it. */
struct cyc_labels {
	struct cyc_map samples; /* by function index */
	struct cyc_map slots;   /* an index into cyc_figures.functions, plus 1 */
	uint64_t total;
};

const char *cyc_board_state_name(enum cyc_board_state state);

/* Totals stay for the functions that the new configuration times too. */
void cyc_figures_configure(struct cyc_figures *figures, const struct cyc_board_config *config);

/* image may be NULL. Labels start afresh when it is another one. */
void cyc_figures_set_image(struct cyc_figures *figures, struct cyc_labels *labels,
			   const struct cyc_image *image);

/* The id of a timing is its index in the configuration. */
void cyc_figures_add(struct cyc_figures *figures, struct cyc_labels *labels, const struct cyc_image *image,
		     const struct cyc_event *event);

/* Copies clean text, and never half a character. */
void cyc_figures_copy_text(char *to, size_t size, const char *from);
#define cyc_figures_set_text(field, text) cyc_figures_copy_text((field), sizeof(field), (text))

void cyc_labels_release(struct cyc_labels *labels);

/* budgets.c */

/* 0 if it has none, or if it is a time and the clock is unknown. */
uint64_t cyc_timed_budget_cycles(const struct cyc_timed_figures *timed, uint64_t clock_hz);

void cyc_timed_check_call(struct cyc_timed_figures *timed, const struct cyc_call *call, uint64_t clock_hz,
			  uint64_t now_ns);
void cyc_timed_check_drop(struct cyc_timed_figures *timed, enum cyc_drop_cause cause, uint64_t now_ns);

/* Sets each timing's unchecked, which is empty while its budget is being checked or if it has none. */
void cyc_figures_review_budgets(struct cyc_figures *figures, uint64_t now_ns);

/* metrics.c: Prometheus's text format. */
void cyc_metrics_write(const struct cyc_figures *boards, size_t count, bool reload_failed, FILE *out);

/* figures_json.c */
struct cyc_json;
void cyc_figures_write_json(const struct cyc_figures *figures, struct cyc_json *json);

#endif
