/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_BASE64_H
#define CYC_BASE_BASE64_H

#include "base/file.h"

/* NULL when memory runs out; free() it. */
char *cyc_base64_encode(const void *bytes, size_t size);

int cyc_base64_decode(const char *text, struct cyc_file *file, struct cyc_error *err);

#endif
