/*
 * Duration buckets: each power of two is cut into 32, so that a bucket's middle is within 1.6%
 * of every value in it. Recordings hold these bucket numbers.
 */
#pragma once

constexpr int HISTOGRAM_STEP_BITS = 5;
constexpr int HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS;
constexpr int HISTOGRAM_BUCKETS = (64 - HISTOGRAM_STEP_BITS + 1) * HISTOGRAM_STEPS;

static inline __u32 histogram_bucket(__u64 ns)
{
	__u64 rest = ns >> HISTOGRAM_STEP_BITS;
	__u32 shift = 0;

	if (!rest)
		return ns;
	/* The top bit's position, without branches: BPF has no instruction for it. */
#pragma GCC unroll 6
	for (int log = 5; log >= 0; log--) {
		__u32 step = (__u32)(-(rest >> (1 << log)) >> 63) << log;

		rest >>= step;
		shift += step;
	}
	return shift * HISTOGRAM_STEPS + (ns >> shift);
}

static inline __u64 histogram_bucket_width(__u32 bucket)
{
	return bucket < HISTOGRAM_STEPS ? 1 : 1ULL << (bucket / HISTOGRAM_STEPS - 1);
}

/* The least value in a bucket. */
static inline __u64 histogram_bucket_floor(__u32 bucket)
{
	if (bucket < HISTOGRAM_STEPS)
		return bucket;
	return (HISTOGRAM_STEPS + bucket % HISTOGRAM_STEPS) * histogram_bucket_width(bucket);
}
