/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs each target on its seeds and on seeded mutations of them, from the build folder.
 *
 *	tests/fuzz/run [TARGET]		CYC_FUZZ_SEED and CYC_FUZZ_TIMES give other and more rounds
 *	tests/fuzz/run TARGET FILE	one input, such as the fuzz-TARGET.failed that a failure leaves
 *	tests/fuzz/run --list
 */
#include "fuzz.h"

#include "base/random.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define INPUT_MAX 65536
/* For one input: processor time finds an endless loop on any machine, and the other an endless wait. */
#define BUSY_SECONDS 20
#define WAIT_SECONDS 120

/* Shared with the process that runs a target, so that it outlives a crash. */
struct trial {
	size_t runs;
	size_t accepted;
	size_t size;
	uint8_t bytes[INPUT_MAX];
};

static void insert(struct trial *trial, size_t at, const void *bytes, size_t size)
{
	if (size > INPUT_MAX - trial->size)
		return;
	memmove(trial->bytes + at + size, trial->bytes + at, trial->size - at);
	memcpy(trial->bytes + at, bytes, size);
	trial->size += size;
}

static void mutate(struct trial *trial, struct cyc_random *random)
{
	static const char *const words[] = { "0",          "-1",
					     "4294967296", "18446744073709551615",
					     "1e308",      "\xff\xff\xff\xff\x0f",
					     "\xc2\xa0",   "\xe2\x80",
					     "\033[",      "\r",
					     "\n",         " ",
					     "\"",         "'",
					     ",",          ":",
					     ".",          "..",
					     "%s",         "<",
					     "[",          "\\" };
	const struct cyc_file *other = &fuzz_seeds.items[cyc_random_below(random, fuzz_seeds.count)];
	const char *word = words[cyc_random_below(random, CYC_COUNT(words))];
	const size_t at = cyc_random_below(random, trial->size + 1);
	const size_t from = cyc_random_below(random, other->size);
	const size_t span = 1 + cyc_random_below(random, 1U << cyc_random_below(random, 7));
	const size_t cut = CYC_MIN(span, trial->size - at);
	const uint8_t byte = (uint8_t)cyc_random_next(random);

	switch (at == trial->size ? byte % 3 : cyc_random_below(random, 8)) {
	case 0:
		insert(trial, at, word, strlen(word));
		break;
	case 1:
		insert(trial, at, other->bytes + from, CYC_MIN(span, other->size - from));
		break;
	case 2:
		for (size_t i = 0; i < span * span; i++)
			insert(trial, at, at && byte % 2 ? &trial->bytes[at - 1] : &byte, 1);
		break;
	case 3:
		trial->size -= cut;
		memmove(trial->bytes + at, trial->bytes + at + cut, trial->size - at);
		break;
	case 4:
		trial->bytes[at] ^= (uint8_t)(1U << byte % 8);
		break;
	case 5:
		trial->bytes[at] = (uint8_t)(trial->bytes[at] + byte % 5 - 2);
		break;
	default:
		trial->bytes[at] = byte;
	}
}

static uint64_t setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : 1;
}

static void try(struct trial *trial)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = BUSY_SECONDS }, NULL);
	alarm(WAIT_SECONDS);
	LLVMFuzzerTestOneInput(trial->bytes, trial->size);
	trial->runs++;
	trial->accepted = fuzz_accepted;
}

static void run_rounds(const struct fuzz_target *target, const char *sandbox, struct trial *trial)
{
	struct cyc_random random = { setting("CYC_FUZZ_SEED") };
	const uint64_t rounds = target->rounds * setting("CYC_FUZZ_TIMES");
	size_t accepted_seeds = 0;

	fuzz_begin(target->name, sandbox);
	for (size_t round = 0; round < fuzz_seeds.count + rounds; round++) {
		const struct cyc_file *seed = &fuzz_seeds.items[round % fuzz_seeds.count];

		trial->size = 0;
		insert(trial, 0, seed->bytes, seed->size);
		fuzz_require(trial->size == seed->size);
		if (round == fuzz_seeds.count)
			accepted_seeds = fuzz_accepted;
		for (uint64_t left = 1U << cyc_random_below(&random, 3); round >= fuzz_seeds.count && left;
		     left--)
			mutate(trial, &random);
		try(trial);
	}
	/* Else the target never gets past its parser's first check. */
	fuzz_require(accepted_seeds && fuzz_accepted > accepted_seeds);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
	(void)info;
	(void)type;
	(void)place;
	return remove(path);
}

/* In a process of its own, whose end also tells of leaks. */
static bool passes(const struct fuzz_target *target, const struct cyc_file *only, struct trial *trial)
{
	char path[PATH_MAX];
	int status = 0;

	snprintf(path, sizeof(path), "%s/cyccnt-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	fuzz_require(mkdtemp(path) && fflush(stdout) == 0);
	trial->runs = trial->accepted = trial->size = 0;

	const pid_t child = fork();

	if (child == 0) {
		if (only) {
			fuzz_begin(target->name, path);
			insert(trial, 0, only->bytes, only->size);
			try(trial);
		} else {
			run_rounds(target, path, trial);
		}
		exit(EXIT_SUCCESS);
	}
	fuzz_require(child > 0 && waitpid(child, &status, 0) == child);
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	printf("%s: %zu inputs, %zu taken\n", target->name, trial->runs, trial->accepted);
	snprintf(path, sizeof(path), "fuzz-%s.failed", target->name);
	if (status)
		printf("%s FAILED with wait status %#x; its last input is in %s\n", target->name,
		       (unsigned)status, fuzz_save(path, trial->bytes, trial->size));
	return status == 0;
}

int main(int argc, char **argv)
{
	struct trial *trial =
		mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct fuzz_target *target;
	static struct cyc_file only;
	bool found = false;
	bool failed = false;

	fuzz_require(trial != MAP_FAILED);
	if (argc > 2)
		fuzz_must(cyc_file_read(argv[2], INPUT_MAX, &only, &fuzz_err));
	for (size_t i = 0; (target = fuzz_target_at(i)); i++) {
		if (argc > 1 && strcmp(argv[1], "--list") == 0)
			puts(target->name);
		else if (argc == 1 || strcmp(argv[1], target->name) == 0)
			failed |= !passes(target, argc > 2 ? &only : NULL, trial);
		else
			continue;
		found = true;
	}
	if (!found)
		fprintf(stderr, "there is no target %s; --list names them\n", argv[1]);
	return found && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
