// Throws through the C library, from a comparator.
#include <cstdio>
#include <cstdlib>

static int refuse(const void *, const void *, void *)
{
	throw 1;
}

int main()
{
	int numbers[] = { 2, 1 }, caught = 0;

	for (int round = 0; round < 10; round++) {
		try {
			qsort_r(numbers, 2, sizeof(int), refuse, nullptr);
		} catch (int) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
}
