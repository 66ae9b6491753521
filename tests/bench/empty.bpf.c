/* The least that a probe can run. */
__attribute__((section("uprobe"), used)) int nothing(void *registers)
{
	return 0;
}
