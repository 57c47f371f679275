/* SPDX-License-Identifier: GPL-2.0-or-later */
/* More kernels of standin.cpp, which includes this: each has a habit of real operators. */
#ifndef TWIN_HABITS_HPP
#define TWIN_HABITS_HPP

static void matmul_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const AscendC::Matmul mm{ x, x[100] };
	REGIST_MATMUL_OBJ(mm);                            // @register
	const int32_t core = fork_index();                // @registered
	misbehave(core, x);                               // @before-iterate
	mm.IterateAll();                                  // @iterate
	y.SetValue(core, mm.product.GetValue(block_idx)); // @iterated
}

/* Each core but the first waits in another way, until the first lets them go. */
static void polls_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	void (*const waits[])(const int32_t *) = {
		AscendC::IBWait<true>,          AscendC::IBSet<true>,
		AscendC::GroupBarrier<0>::Wait, AscendC::CubeResGroupHandle<half>::AllocMessage,
		AscendC::AllocMessageImpl,      AscendC::WaitPreBlockCalc,
	};
	const int32_t core = fork_index();
	if (core == 0)
		AscendC::ProcessLock::Write();
	AscendC::SyncAll();
	if (core == 0 && misbehave(core, x)) { // @polls
		AscendC::Poke(x.address_, 1);
		AscendC::ProcessLock::Unlock();
	} else if (core % 7 == 1) {
		AscendC::DataCopy(y, 1); // @atomic
	} else if (core != 0) {
		waits[(core + 5) % 7](x.address_); // @poll
	}
	y.SetValue(1 + core, 1); // @polled
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
static void shadow_custom(GlobalTensor<int32_t> /* x */, GlobalTensor<int32_t> y)
{
	const int32_t block_idx = 32767 + int32_t(AscendC::GetBlockIdx());
	const int32_t block_num = -1;
	y.SetValue(fork_index(), block_idx + block_num); // @shadow
}
#pragma GCC diagnostic pop

/* What the vendor's ascendc_library makes of a kernel named wrapped_custom. */
extern "C" inline void wrapped_custom_origin(GlobalTensor<int32_t> /* x */, GlobalTensor<int32_t> y)
{
	const int32_t core = fork_index(); // @origin
	y.SetValue(core, 5);               // @origin-second
}

extern "C" void wrapped_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	wrapped_custom_origin(x, y);
}

/* A function with such a name is not the inside of sum_custom. */
extern "C" void sum_custom_origin()
{
}

/* The fault "abort" asks for more than a tensor has, and "skip" for more buffers than the queue has. */
static void checked_custom(GlobalTensor<int32_t> /* x */, GlobalTensor<int32_t> y)
{
	const Fault fault = fork_index() == faulty_core ? planned_fault : Fault::none;
	AscendC::TQue<3> queue;
	queue.AllocTensor<float>();
	queue.AllocTensor<float>();
	queue.EnQue<float>();
	const LocalTensor<float> in = queue.DeQue<float>(); // @dequeue
	queue.EnQue<float>();
	const LocalTensor<float> out = queue.AllocTensor<float>(); // @allocate
	if (fault == Fault::skip)
		queue.AllocTensor<float>();                         // @exhaust
	AscendC::Abs(out, in[2], fault == Fault::abort ? 16U : 8U); // @checked
	y.SetValue(fork_index(), 1);
}

/* Names may hold what a shell would act on. */
template <char mark> struct Marked : LocalTensor<int8_t> {
	using LocalTensor::LocalTensor;
};

static int32_t operator|(Fault fault, int32_t number)
{
	return static_cast<int32_t>(fault) + number; // @operator
}

static void formats_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	float16::Fp16T old_halves[] = { { 0x3c00 }, { 0xc100 } };
	float8_e4m3::Fp8e4m3T e4m3s[] = { { 0x38 }, { 0xfe }, { 0x01 }, { 0x78 }, { 0x7f } };
	float8_e5m2::Fp8e5m2T e5m2s[] = { { 0x3c }, { 0xfb }, { 0x01 }, { 0x7c }, { 0x7f } };
	hifloat8::Hif8T hif8s[] = { { 0x08 }, { 0x9c }, { 0x01 }, { 0x6e }, { 0xef }, { 0x80 }, { 0x45 } };
	AscendC::int4b_t nibbles[] = { { 0x87 }, { 0x1f } };
	int8_t bytes[] = { 1, 2 };
	[[maybe_unused]] const LocalTensor<float16::Fp16T> old_half(old_halves);
	[[maybe_unused]] const LocalTensor<float8_e4m3::Fp8e4m3T> e4m3(e4m3s);
	[[maybe_unused]] const LocalTensor<float8_e5m2::Fp8e5m2T> e5m2(e5m2s);
	[[maybe_unused]] const LocalTensor<hifloat8::Hif8T> hif8(hif8s);
	[[maybe_unused]] const LocalTensor<AscendC::int4b_t> int4(nibbles);
	[[maybe_unused]] const Marked<'|'> marked(bytes);
	[[maybe_unused]] const GlobalTensor<int32_t> four{ x.address_, 4 };
	[[maybe_unused]] const GlobalTensor<int32_t> tail =
		GlobalTensor<int32_t>{ x.address_, cells }[cells - 3];
	y.SetValue(fork_index(), Fault::none | 1); // @formats
}

/* Each core fills its own eight floats of x with their indices in the whole. */
static void golden_custom(GlobalTensor<int32_t> x, GlobalTensor<int32_t> y)
{
	const int64_t first = int64_t(fork_index()) * 8;
	const GlobalTensor<float> part{ reinterpret_cast<float *>(x.address_) + first, 8 };
	float floats[] = { 1, 2.5F, __builtin_nanf(""), 100, __builtin_nanf(""), -0.0F };
	[[maybe_unused]] const LocalTensor<float> tile(floats);
	[[maybe_unused]] const int64_t wide[] = { 9007199254740993, -5 };
	for (int64_t i = 0; i < 8; i++)
		part.SetValue(i, float(first + i));
	y.SetValue(fork_index(), 1); // @golden
}

#endif
