/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stand-in for an Ascend C program built for the CPU. The tests find lines by the @marks in the comments.
 *
 * standin [-m mix|aic|aiv|1:1|coupled] [-b BLOCKS] [-w spin|yield|poll|sleep] [-f FAULT] [-c CORE] STEP...
 *
 * A STEP launches a kernel (see launch) or starts a process of the host's own
 * (system, fork). FAULT (skip, loop, slow, crash, abort, exit, stray) strikes the core with the fork index
 * CORE.
 */
#include "operator.hpp"
#include "waits.hpp"

#include <cstring>
#include <ctime>
#include <initializer_list>

#ifdef TWIN_HEAVY
#include "heavy.hpp"
#endif

using AscendC::GlobalTensor;
using AscendC::LocalTensor;

enum class Fault {
	none,
	skip,
	loop,
	slow,
	crash,
	abort,
	exit,
	stray
};

constexpr int32_t cells = 128;
static Fault planned_fault;
static int32_t faulty_core;
static int32_t launch_number;

static int32_t fork_index()
{
	const int64_t per_block = g_processNum / block_num;
	const int32_t in_block = per_block > 1 && g_coreType == AIV_TYPE ? 1 + sub_block_idx : 0;

	return static_cast<int32_t>(block_idx * per_block) + in_block;
}

/* Returns whether the core takes part in the barrier. */
static bool misbehave(int32_t core, const GlobalTensor<int32_t> &x)
{
	const Fault fault = core == faulty_core ? planned_fault : Fault::none; // @misbehave
	volatile uint64_t turns = 0;

	while (fault == Fault::loop || (fault == Fault::slow && clock() < CLOCKS_PER_SEC * 3 / 2))
		turns = turns + 1; // @loop
	if (fault == Fault::crash)
		x.address_[cells] = 1; // @crash
	if (fault == Fault::abort)
		abort(); // @abort
	if (fault == Fault::exit)
		exit(255);
	if (fault == Fault::stray)
		x.SetValue(0, -7); // @stray
	return fault != Fault::skip;
}

static int32_t add_up(const GlobalTensor<int32_t> &x)
{
	int32_t total = 0;

	for (int32_t i = 0; i < g_processNum; i++)
		total += x.GetValue(i);
	return total;
}

/* The total is right only if the barrier held every core back until all had written. */
extern "C" void sum_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const int32_t core = fork_index();               // @first
	const int32_t mine = 100 * launch_number + core; // @second
	x.SetValue(core, mine);                          // @write
	if (misbehave(core, x))                          // @check
		AscendC::SyncAll();                      // @barrier
	const int32_t total = add_up(x);                 // @after
	y.SetValue(core, total);                         // @store
	printf("core %d of block %d has index %d and total %d\n", core, int(block_idx),
	       int(AscendC::GetBlockIdx()), total);
}

/* Always found waiting on the same line, yet never stuck. */
template <int32_t N> void rounds_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const int32_t core = fork_index(); // @rounds-first
	for (int32_t round = 0; round < N; round++) {
		x.SetValue(core, round);
		AscendC::SyncAll();
	}
	y.SetValue(core, add_up(x)); // @rounds-last
}

/* Cubes and vectors take different paths: each vector waits for its cube's result. */
void pipeline_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const int32_t core = fork_index(); // @pipeline-first
	if (g_coreType == AIC_TYPE) {
		int32_t product = 6;
		product *= 7;
		x.SetValue(block_idx, product);
		if (misbehave(core, x))
			AscendC::CrossCoreSetFlag(2, 5); // @post
	} else {
		AscendC::CrossCoreWaitFlag(5);           // @consume
		y.SetValue(core, x.GetValue(block_idx)); // @consumed
	}
}

void soft_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const int32_t core = fork_index();
	if (misbehave(core, x))
		AscendC::SoftSyncAllImpl(x); // @soft
	y.SetValue(core, x.GetValue(0));
}

void tensors_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	/* 1, -2.5, the largest, the smallest, -0, both infinities, not a number, a third. */
	half halves[] = { { 0x3c00 }, { 0xc100 }, { 0x7bff }, { 1 },     { 0x8000 },
			  { 0x7c00 }, { 0xfc00 }, { 0x7e00 }, { 0x3555 } };
	bfloat16_t brains[] = { { 0x3f80 }, { 0xc049 }, { 0x7f7f }, { 0x7f80 } };
	float floats[] = { 0.5F, -1e10F, 3.25F };
	int8_t bytes[] = { -128, 65, 0 };
	uint16_t shorts[] = { 65535, 1 };
	int64_t longs[] = { INT64_MIN, 9007199254740993 };
	[[maybe_unused]] const LocalTensor<half> h(halves);
	[[maybe_unused]] const LocalTensor<half> &alias = h;
	[[maybe_unused]] const LocalTensor<bfloat16_t> b(brains);
	[[maybe_unused]] const LocalTensor<float> f(floats);
	[[maybe_unused]] const LocalTensor<int8_t> i8(bytes);
	[[maybe_unused]] const LocalTensor<uint16_t> u16(shorts);
	[[maybe_unused]] const LocalTensor<int64_t> i64(longs);
	const GlobalTensor<half> gh{ reinterpret_cast<half *>(x.address_) };
	gh.SetValue(fork_index(), halves[1]); // @tensors
	y.SetValue(fork_index(), 1);
}

#include "habits.hpp"

[[noreturn]] static void refuse(const char *word)
{
	(void)fprintf(stderr, "standin: cannot use '%s'\n", word);
	exit(2);
}

static int choose(const char *word, std::initializer_list<const char *> names)
{
	int index = 0;

	for (const char *name : names) {
		if (strcmp(word, name) == 0)
			return index;
		index++;
	}
	refuse(word);
}

static void launch(const char *name, int64_t blocks)
{
	void (*const kernels[])(GlobalTensor<int32_t>, GlobalTensor<int32_t>) = {
		sum_custom,     rounds_custom<12>, pipeline_custom, soft_custom,
		tensors_custom, matmul_custom,     polls_custom,    shadow_custom,
		wrapped_custom, checked_custom,    formats_custom,  golden_custom,
	};
	const int kernel = choose(name, { "sum", "rounds", "pipeline", "soft", "tensors", "matmul", "polls",
					  "shadow", "wrapped", "checked", "formats", "golden" });
	const GlobalTensor<int32_t> x{ static_cast<int32_t *>(AscendC::GmAlloc(cells * sizeof(int32_t))) };
	const GlobalTensor<int32_t> y{ static_cast<int32_t *>(AscendC::GmAlloc(cells * sizeof(int32_t))) };

	launch_number++; // @launch
	AscendC::RunKernelFunctionOnCpu(kernels[kernel], blocks, x, y);
	printf("result %d of %s: %d\n", launch_number, name, add_up(y)); // @result
	AscendC::GmFree(x.address_);
	AscendC::GmFree(y.address_);
}

static void take_step(const char *name, int64_t blocks)
{
	if (strcmp(name, "system") == 0) {
		(void)fflush(stdout);
		if (system("echo from the shell") != 0) // NOLINT(cert-env33-c)
			refuse(name);
	} else if (strcmp(name, "fork") == 0) {
		if (fork() == 0)
			_exit(0);
	} else {
		launch(name, blocks);
	}
}

int main(int argc, char **argv)
{
	constexpr int coupled = 4;
	int mode = 0;
	int wait = 0;
	int64_t blocks = 1;

	for (int option = 0; (option = getopt(argc, argv, "m:b:w:f:c:")) != -1;) {
		if (option == 'm')
			mode = choose(optarg, { "mix", "aic", "aiv", "1:1", "coupled" });
		else if (option == 'b')
			blocks = strtol(optarg, nullptr, 10);
		else if (option == 'w')
			wait = choose(optarg, { "spin", "yield", "poll", "sleep" });
		else if (option == 'f')
			planned_fault =
				static_cast<Fault>(choose(optarg, { "none", "skip", "loop", "slow", "crash",
								    "abort", "exit", "stray" }));
		else if (option == 'c')
			faulty_core = static_cast<int32_t>(strtol(optarg, nullptr, 10));
		else
			return 2;
	}
	standin::configure(mode == coupled, static_cast<standin::Wait>(wait));
	AscendC::SetKernelMode(static_cast<KernelMode>(mode % coupled));
	for (int i = optind; i < argc; i++)
		take_step(argv[i], blocks);
	return 0;
}
