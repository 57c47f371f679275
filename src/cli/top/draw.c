/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws the screen, at any size: what does not fit is cut. */
#include "cli/top/top.h"

#include "base/clock.h"
#include "cli/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

#define SILENCE_NS (2 * CYC_NS_PER_S)
#define LOAD_BAR 20
#define ROW_BAR 12
#define WIDE 70 /* from so many columns, rows have their error, samples and bar */

enum {
	TITLE_ROW,
	LOAD_ROW,
	VITALS_ROW,
	VIEW_ROW,
	HEADING_ROW,
	FIRST_ITEM_ROW
};
enum {
	NOTICE_ROW = 2,
	KEYS_ROW = 1
}; /* from the bottom */
enum {
	ACCENT = 1,
	WARNING
}; /* colour pairs */

/* Writes a row from left to right. */
struct pen {
	int row;
	int column;
	attr_t base; /* overrides the style of each piece, if it is not 0 */
};

void cyc_top_draw_begin(void)
{
	if (!cyc_stream_has_colour(stdout) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return;
	init_pair(ACCENT, COLOR_CYAN, -1);
	init_pair(WARNING, COLOR_YELLOW, -1);
}

size_t cyc_top_page_size(void)
{
	return (size_t)CYC_MAX(LINES - FIRST_ITEM_ROW - NOTICE_ROW, 1);
}

/* The next character, or '?' for what this locale cannot show. */
static wchar_t take(const char **text)
{
	wchar_t letter;
	const size_t size = mbrtowc(&letter, *text, strlen(*text), &(mbstate_t){ 0 });
	const bool whole = size <= MB_LEN_MAX;

	*text += whole ? size : 1;
	return whole && wcwidth(letter) > 0 ? letter : L'?';
}

/* Stops before the column `end`. */
static void put_until(struct pen *pen, attr_t style, int end, const char *text)
{
	style = pen->base ? pen->base : style;
	attr_set(style & ~A_COLOR, (short)PAIR_NUMBER(style), NULL);
	while (*text) {
		const wchar_t letter = take(&text);

		if (pen->column + wcwidth(letter) > CYC_MIN(end, COLS))
			return;
		mvaddnwstr(pen->row, pen->column, &letter, 1);
		pen->column += wcwidth(letter);
	}
}

static void put(struct pen *pen, attr_t style, const char *text)
{
	put_until(pen, style, COLS, text);
}

static void skip_to(struct pen *pen, int column)
{
	while (pen->column < CYC_MIN(column, COLS))
		put(pen, A_NORMAL, " ");
}

static void put_bar(struct pen *pen, const struct cyc_top_screen *screen, double share, int length)
{
	const int end = pen->column + length;

	for (long left = lround(fmin(share, 1) * length * 2); left > 0; left -= 2)
		put(pen, COLOR_PAIR(ACCENT), !screen->unicode ? "#" : left > 1 ? "━" : "╸");
	skip_to(pen, end);
}

static void draw_title(const struct cyc_result *whole)
{
	const uint64_t seconds = whole->progress.ns / CYC_NS_PER_S;
	const struct cyc_phrase time = cyc_phrase(" %u:%02u:%02u ", (unsigned)(seconds / 3600),
						  (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
	const char *const parts[] = {
		whole->label,
		whole->image ? cyc_path_tail(cyc_image_info(whole->image)->name)
			     : "no image (-e gives names)",
		whole->chip,
		whole->core,
	};
	const int end = COLS - (int)strlen(time.text);
	struct pen pen = { .row = TITLE_ROW };

	put(&pen, A_BOLD | COLOR_PAIR(ACCENT), " cyccnt top");
	for (size_t i = 0; i < CYC_COUNT(parts); i++) {
		put_until(&pen, A_NORMAL, end, parts[i] ? "  " : "");
		put_until(&pen, A_NORMAL, end, parts[i] ? parts[i] : "");
	}
	skip_to(&pen, end);
	put(&pen, A_DIM, time.text);
}

/* The present as a bar, and the past as a line of levels with the newest on the right. */
static void draw_load(const struct cyc_top_screen *screen)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { "_", ".", ",", "-", "=", "+", "*", "#" };
	const struct cyc_result *shown = cyc_top_shown(screen);
	struct pen pen = { .row = LOAD_ROW };

	put(&pen, A_NORMAL, " load ");
	put(&pen, A_BOLD,
	    shown->functions.total ? cyc_phrase("%5.1f%%", 100 * cyc_top_load(shown)).text : "     -");
	put(&pen, A_DIM, " [");
	put_bar(&pen, screen, cyc_top_load(shown), LOAD_BAR);
	put(&pen, A_DIM, "]  ");
	for (size_t i = CYC_MIN(screen->load_count, (size_t)CYC_MAX(COLS - 1 - pen.column, 0)); i-- > 0;) {
		const size_t level = (size_t)fmin(fmax(screen->loads[i], 0) * 8, 7);

		put(&pen, COLOR_PAIR(ACCENT),
		    screen->loads[i] < 0 ? " " : (screen->unicode ? blocks : marks)[level]);
	}
}

static const char *view_title(enum cyc_view view)
{
	static const char *const titles[] = { "function", "inlined function",   "line", "instruction",
					      "task",     "function and caller" };

	return titles[view];
}

static void draw_view(const struct cyc_top_screen *screen)
{
	const struct cyc_result *shown = cyc_top_shown(screen);
	struct pen pen = { .row = VIEW_ROW, .column = 1 };

	if (screen->opened) {
		const struct cyc_share share = cyc_shares_get(&shown->functions, screen->opened->address);

		put_until(&pen, A_BOLD, COLS / 2, screen->opened->name);
		put(&pen, A_NORMAL, cyc_phrase(": %s of ", cyc_format_share(share.share).text).text);
	} else {
		put(&pen, A_NORMAL, "shares of ");
	}
	put(&pen, A_NORMAL,
	    screen->shows_whole ? "the whole run"
				: cyc_phrase("the last %s",
					     cyc_format_seconds(cyc_seconds(screen->window->length_ns)).text)
					  .text);
	if (screen->opened)
		put(&pen, A_DIM, "; shares below are of this");
	else if (*screen->filter || screen->typing)
		put(&pen, A_BOLD, cyc_phrase("  /%s%s", screen->filter, screen->typing ? "_" : "").text);
	if (screen->paused)
		put(&pen, A_BOLD | COLOR_PAIR(WARNING), "  paused");
}

static void draw_heading(const struct cyc_top_screen *screen)
{
	struct pen pen = { HEADING_ROW, 0, A_BOLD | A_UNDERLINE };

	put(&pen, 0, "   share");
	if (COLS >= WIDE)
		put(&pen, 0,
		    screen->opened ? "     samples"
				   : cyc_phrase("  error     samples%*s", ROW_BAR + 2, "").text);
	put(&pen, 0, "  ");
	put(&pen, 0, view_title(screen->opened ? screen->listing : screen->view));
	skip_to(&pen, COLS);
}

static void draw_figures(struct pen *pen, const struct cyc_top_screen *screen,
			 const struct cyc_top_item *item)
{
	const struct cyc_share *share = &item->share;
	const double largest = screen->list.items[screen->list.largest].share.share;
	const bool state = item->kind == CYC_ROW_STATE;

	put(pen, state ? A_DIM : A_BOLD,
	    cyc_phrase("%7s", share->samples ? cyc_format_share(share->share).text : "").text);
	if (COLS < WIDE)
		return;
	/* Rounded up, so that no error shows as none. */
	if (!screen->opened)
		put(pen, A_DIM, cyc_phrase("%7.2f", fmax(share->error * 100 + 0.00499, 0.01)).text);
	put(pen, state ? A_DIM : A_NORMAL,
	    cyc_phrase("%12s", share->samples ? cyc_format_count(share->samples).text : "").text);
	if (screen->opened)
		return;
	put(pen, A_NORMAL, "  ");
	put_bar(pen, screen, state ? 0 : share->share / largest, ROW_BAR);
}

static void draw_item(const struct cyc_top_screen *screen, size_t index, int name_width)
{
	const struct cyc_top_item *item = &screen->list.items[index];
	const bool chosen = index == screen->cursor;
	struct pen pen = { .row = FIRST_ITEM_ROW + (int)(index - screen->first) };

	put(&pen, A_BOLD, chosen ? ">" : " ");
	draw_figures(&pen, screen, item);
	put(&pen, A_NORMAL, " ");
	pen.base = chosen ? A_REVERSE : 0;
	put(&pen, A_NORMAL, " ");

	const int aside_column = pen.column + name_width;

	put_until(&pen, screen->opened || item->kind == CYC_ROW_STATE ? A_DIM : A_NORMAL,
		  *item->aside.text ? aside_column : COLS, item->name);
	skip_to(&pen, aside_column + 2);
	put(&pen, screen->opened && item->share.samples ? A_NORMAL : A_DIM, item->aside.text);
	skip_to(&pen, COLS);
}

static void draw_items(struct cyc_top_screen *screen)
{
	const size_t page = cyc_top_page_size();
	const size_t count = screen->list.count;
	size_t name_width = 0;

	screen->first = CYC_MIN(CYC_MIN(screen->first, screen->cursor), count - CYC_MIN(count, page));
	if (screen->cursor >= screen->first + page)
		screen->first = screen->cursor - page + 1;

	const size_t end = CYC_MIN(count, screen->first + page);

	for (size_t i = screen->first; i < end; i++)
		name_width = CYC_MAX(name_width, strlen(screen->list.items[i].name));
	for (size_t i = screen->first; i < end; i++)
		draw_item(screen, i, (int)CYC_MIN(name_width, (size_t)COLS / 3));
}

static void draw_foot(const struct cyc_top_screen *screen)
{
	static const char *const ranking[] = { "Enter",        "open",  "Tab",   "view", "/",    "find", "w",
					       "recent/whole", "Space", "pause", "q",    "quit", NULL };
	static const char *const listing[] = { "Esc",   "back",  "Tab", "lines/code", "w", "recent/whole",
					       "Space", "pause", "q",   "quit",       NULL };
	static const char *const typing[] = { "Enter", "keep", "Esc", "clear", NULL };
	const uint64_t silent_ns = cyc_clock_now() - screen->window->last_slice_ns;
	struct pen pen = { .row = LINES - NOTICE_ROW, .column = 1 };

	if (pen.row <= FIRST_ITEM_ROW)
		return;
	put(&pen, COLOR_PAIR(WARNING),
	    silent_ns < SILENCE_NS ? screen->notice
				   : cyc_phrase("no sample for %.0f s", cyc_seconds(silent_ns)).text);
	pen = (struct pen){ .row = LINES - KEYS_ROW, .column = 1 };
	for (const char *const *key = screen->typing   ? typing
				      : screen->opened ? listing
						       : ranking;
	     *key; key += 2) {
		put(&pen, A_BOLD | COLOR_PAIR(ACCENT), key[0]);
		put(&pen, A_NORMAL, cyc_phrase(" %s   ", key[1]).text);
	}
}

void cyc_top_draw(struct cyc_top_screen *screen)
{
	erase();
	draw_title(screen->whole);
	draw_load(screen);
	put(&(struct pen){ .row = VITALS_ROW, .column = 1 }, A_NORMAL,
	    cyc_top_vitals(screen->window, screen->whole).text);
	draw_view(screen);
	draw_heading(screen);
	draw_items(screen);
	draw_foot(screen);
	refresh();
}
