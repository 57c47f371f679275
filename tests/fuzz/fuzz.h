/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One small target for each parser. driver.c runs them all, seeded; `make fuzz` gives them to libFuzzer. */
#ifndef CYC_TESTS_FUZZ_H
#define CYC_TESTS_FUZZ_H

#include "base/file.h"
#include "base/text.h"
#include "result/result.h"

#include <stdio.h>

struct fuzz_target {
	const char *name;
	/* Whether the parser took the input. It is the target's own copy, with a NUL after its last byte. */
	bool (*run)(struct cyc_file input);
	unsigned rounds; /* of the seeded run */
	/* Seeds, among them each input that once failed. Either may be NULL. */
	const char *const *texts;
	void (*make_seeds)(void);
};

/* Each ends with { 0 }. */
extern const struct fuzz_target fuzz_text_targets[], fuzz_result_targets[], fuzz_image_targets[],
	fuzz_link_targets[], fuzz_daemon_targets[];

#define FUZZ_TEXTS(...) .texts = ((const char *const[]){ __VA_ARGS__, NULL })

/* NULL past the last. */
const struct fuzz_target *fuzz_target_at(size_t index);

/* Makes the target of LLVMFuzzerTestOneInput() the one of that name, and gathers its seeds. The program must
 * be in the build folder, and is moved to the empty folder `sandbox`. Standard output and error are lost. */
void fuzz_begin(const char *name, const char *sandbox);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

extern struct fuzz_seeds {
	struct cyc_file *items;
	size_t count;
	size_t capacity;
} fuzz_seeds;
extern size_t fuzz_accepted;

void fuzz_seed(const void *bytes, size_t size);

/* For a target that takes its input as a list of damages: lists of random bytes, from none to `size`. */
void fuzz_seed_noise(size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *what, const char *detail);
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition, ""))

/* The error of every call in a target. fuzz_took() is true for success; a failure must have been explained
 * there, and must not blame the host. fuzz_must() allows no failure. */
extern struct cyc_error fuzz_err;
bool fuzz_took(int status);
#define fuzz_must(call) ((call) == 0 ? (void)0 : fuzz_fail(__FILE__, __LINE__, #call, fuzz_err.message))

/* Whether a terminal can show it: whole UTF-8 without control characters. */
bool fuzz_is_clean(const char *text);

/* Keeps a path in the input from leading out of the sandbox. */
void fuzz_confine(struct cyc_file input);

/* Writes a file in the sandbox, and returns its name. */
const char *fuzz_save(const char *name, const void *bytes, size_t size);

/* The next number of `size` bytes, which are taken off the input; zeros past its end. */
uint64_t fuzz_take(struct cyc_file *input, size_t size);

/* Test firmware with C++, inlining and dropped code, whose bytes do not depend on where it was built. */
struct cyc_image *fuzz_image(void);

/* A result with something of everything, and the file of its recording. The caller frees them. */
struct cyc_result *fuzz_result(void);
struct cyc_file fuzz_recording(void);

/* Writes a result in every format, and checks the JSON. choice picks the view. */
void fuzz_report(const struct cyc_result *result, size_t choice);

/* Runs a command of cyccnt; with only_parse, only as far as the end of its options. */
int fuzz_command(char **argv, bool only_parse);

#endif
