/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libFuzzer's entry points, and what the targets share. */
#include "fuzz.h"

#include "base/random.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct fuzz_seeds fuzz_seeds;
size_t fuzz_accepted;
struct cyc_error fuzz_err;

static const struct fuzz_target *current;
static struct cyc_image *image;

void fuzz_fail(const char *file, int line, const char *what, const char *detail)
{
	dprintf(STDERR_FILENO, "%s:%d: not true: %s\n%s\n", file, line, what, detail);
	abort();
}

bool fuzz_took(int status)
{
	if (status < 0 && ((int)fuzz_err.status != status || !*fuzz_err.message || status == CYC_SYSTEM))
		fuzz_fail(__FILE__, __LINE__, "a failure is explained, and is the input's", fuzz_err.message);
	fuzz_err.status = CYC_OK;
	return status >= 0;
}

bool fuzz_is_clean(const char *text)
{
	char *copy = strdup(text);

	fuzz_require(copy);

	const bool clean = strcmp(cyc_text_clean(copy), text) == 0;

	free(copy);
	return clean;
}

void fuzz_confine(struct cyc_file input)
{
	for (char *at = input.bytes; (at = memchr(at, '/', input.size - (size_t)(at - input.bytes)));)
		*at = '_';
}

const char *fuzz_save(const char *name, const void *bytes, size_t size)
{
	/* Some file systems wait for the disk when a file is written over. */
	unlink(name);

	FILE *out = fopen(name, "wbe");

	fuzz_require(out && fwrite(bytes, 1, size, out) == size && fclose(out) == 0);
	return name;
}

uint64_t fuzz_take(struct cyc_file *input, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && input->size; i++, input->size--)
		value |= (uint64_t)(uint8_t)*input->bytes++ << 8 * i;
	return value;
}

struct cyc_image *fuzz_image(void)
{
	return image;
}

static struct cyc_file copy_of(const void *bytes, size_t size)
{
	const struct cyc_file copy = { calloc(1, size + 1), size };

	fuzz_require(copy.bytes);
	if (size)
		memcpy(copy.bytes, bytes, size);
	return copy;
}

void fuzz_seed(const void *bytes, size_t size)
{
	struct cyc_file *seed = cyc_array_push(&fuzz_seeds);

	fuzz_require(seed);
	*seed = copy_of(bytes, size);
}

void fuzz_seed_noise(size_t size)
{
	struct cyc_random random = { size };
	uint8_t bytes[4096];

	fuzz_require(size <= sizeof(bytes));
	for (size_t eighths = 0; eighths <= 8; eighths++) {
		for (size_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)cyc_random_next(&random);
		fuzz_seed(bytes, size * eighths / 8);
	}
}

const struct fuzz_target *fuzz_target_at(size_t index)
{
	static const struct fuzz_target *const tables[] = { fuzz_text_targets, fuzz_result_targets,
							    fuzz_image_targets, fuzz_link_targets,
							    fuzz_daemon_targets };

	for (size_t i = 0; i < CYC_COUNT(tables); i++)
		for (const struct fuzz_target *target = tables[i]; target->name; target++)
			if (!index--)
				return target;
	return NULL;
}

void fuzz_begin(const char *name, const char *sandbox)
{
	char home[PATH_MAX];

	for (size_t i = 0; (current = fuzz_target_at(i)) && strcmp(current->name, name) != 0;)
		i++;
	if (!current)
		fuzz_fail(__FILE__, __LINE__, "there is such a target", name);
	fuzz_must(cyc_image_open("tests/firmware/names-fuzz.elf", 0, &image, &fuzz_err));
	fuzz_require(chdir(sandbox) == 0 && getcwd(home, sizeof(home)));
	fuzz_require(clearenv() == 0 && setenv("HOME", home, 1) == 0 &&
		     setenv("XDG_STATE_HOME", home, 1) == 0);
	/* The sanitizers and libFuzzer keep their way to the real standard error. */
	stdout = stderr = fopen("/dev/null", "we");
	fuzz_require(stdout && freopen("/dev/null", "r", stdin));
	for (const char *const *text = current->texts; text && *text; text++)
		fuzz_seed(*text, strlen(*text));
	if (current->make_seeds)
		current->make_seeds();
}

/* Works in fuzz/NAME, and puts the seeds in the folder `corpus` there. */
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's
{
	const char *name = getenv("CYC_FUZZ_TARGET");
	char path[PATH_MAX];

	(void)argc;
	(void)argv;
	fuzz_require(name);
	snprintf(path, sizeof(path), "fuzz/%s", name);
	mkdir(path, 0777);
	fuzz_begin(name, path);
	mkdir("corpus", 0777);
	for (size_t i = 0; i < fuzz_seeds.count; i++) {
		snprintf(path, sizeof(path), "corpus/seed-%zu", i);
		fuzz_save(path, fuzz_seeds.items[i].bytes, fuzz_seeds.items[i].size);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const struct cyc_file input = copy_of(bytes, size);

	fuzz_err.status = CYC_OK;
	fuzz_accepted += current->run(input);
	free(input.bytes);
	return 0;
}
