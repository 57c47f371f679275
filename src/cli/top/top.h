/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_TOP_TOP_H
#define CYC_CLI_TOP_TOP_H

#include "report/html/quotes.h"
#include "report/rows.h"

/* The parts of `cyccnt top`. */

/* top_window.c: the last seconds of a run. Zero-initialise it, and set length_ns. */
struct cyc_top_window {
	uint64_t length_ns;
	CYC_ARRAY(struct cyc_top_piece) pieces;
	uint64_t last_slice_ns;    /* when it came, on the host's clock */
	struct cyc_result *recent; /* as of the last update */
	uint64_t sampled_ns;       /* the time that its samples cover */
};

int cyc_top_window_add(struct cyc_top_window *window, const struct cyc_event *event, struct cyc_error *err);

/* Forgets what is too old, and adds up the rest. whole is the run so far. */
int cyc_top_window_update(struct cyc_top_window *window, const struct cyc_result *whole,
			  struct cyc_error *err);
void cyc_top_window_release(struct cyc_top_window *window);

/* The share of a result's samples in which the core ran code; 0 without samples. */
double cyc_top_load(const struct cyc_result *result);

/* "16 MHz, 34,460 samples/s, no halts, 1 reset" */
struct cyc_phrase cyc_top_vitals(const struct cyc_top_window *window, const struct cyc_result *whole);

/* top_list.c: what the table shows. */
struct cyc_top_item {
	char *name;
	struct cyc_phrase aside; /* a caller, a line's text or an instruction */
	enum cyc_row_kind kind;
	const struct cyc_function *function; /* the one that Enter opens, or NULL */
	struct cyc_share share;              /* in a listing: of its function's samples */
};

/* Zero-initialise it. */
struct cyc_top_list {
	struct cyc_top_item *items;
	size_t count;
	size_t capacity;
	size_t largest; /* the index of the item with the most samples, states aside */
	struct cyc_quotes quotes;
};

/* The rows of a view whose names hold filter, most samples first. */
int cyc_top_list_rank(struct cyc_top_list *list, const struct cyc_result *result, enum cyc_view view,
		      const char *filter, struct cyc_error *err);

/* A function's source lines or its instructions, in their own order. */
int cyc_top_list_function(struct cyc_top_list *list, const struct cyc_result *result,
			  const struct cyc_function *function, enum cyc_view view, struct cyc_error *err);
void cyc_top_list_release(struct cyc_top_list *list);

/* top_screen.c and top_draw.c: the terminal, where the build has ncurses. */
#define CYC_TOP_LOADS 256

struct cyc_top_screen {
	void *terminal; /* ncurses's SCREEN; NULL while closed */
	bool unicode;
	struct cyc_top_window *window;
	const struct cyc_result *whole;
	const char *notice; /* the last, or empty */

	enum cyc_view view;
	const struct cyc_function *opened; /* or NULL */
	enum cyc_view listing;             /* of the opened function: by line or by instruction */
	bool shows_whole;
	bool paused;
	bool typing; /* the filter */
	char filter[64];

	struct cyc_top_list list;
	size_t cursor;
	size_t first; /* the item at the top */
	/* The name that the cursor stays on while rows change places; NULL until the user moves it. */
	char *followed;
	double loads[CYC_TOP_LOADS]; /* newest first; below 0 where there were no samples */
	size_t load_count;
};

/* The caller sets window, whole, notice and view first. False if the terminal cannot do it. */
bool cyc_top_screen_open(struct cyc_top_screen *screen);

/* Shows fresh figures, unless it is paused. */
int cyc_top_screen_update(struct cyc_top_screen *screen, struct cyc_error *err);

/* Obeys the keys that were pressed, without waiting for any. */
int cyc_top_screen_listen(struct cyc_top_screen *screen, bool *quit, struct cyc_error *err);

/* Restores the terminal, if it was opened. */
void cyc_top_screen_close(struct cyc_top_screen *screen);

static inline const struct cyc_result *cyc_top_shown(const struct cyc_top_screen *screen)
{
	return screen->shows_whole ? screen->whole : screen->window->recent;
}

void cyc_top_draw_begin(void);
void cyc_top_draw(struct cyc_top_screen *screen);

/* How many items fit. */
size_t cyc_top_page_size(void);

#endif
