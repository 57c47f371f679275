/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_TERMINAL_H
#define CYC_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* What a stream can show, by isatty(), TERM, NO_COLOR and the locale's variables. */
bool cyc_stream_is_terminal(FILE *stream); /* one that can move its cursor */
bool cyc_stream_has_colour(FILE *stream);
bool cyc_stream_has_unicode(FILE *stream);

#endif
