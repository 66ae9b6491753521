/*
 * Parked.callBack(), which calls Parked.rest(). It declares the two JNI functions that it uses by
 * their places in the table, so that it builds without a JDK's headers.
 */
#define GET_STATIC_METHOD_ID 113
#define CALL_STATIC_INT_METHOD 129

typedef void *(*find_method)(void *env, void *class, const char *name, const char *descriptor);
typedef int (*call_method)(void *env, void *class, void *method, ...);

int Java_Parked_callBack(void ***env, void *class)
{
	void *rest = ((find_method)(*env)[GET_STATIC_METHOD_ID])(env, class, "rest", "()I");

	return ((call_method)(*env)[CALL_STATIC_INT_METHOD])(env, class, rest) + 1;
}
