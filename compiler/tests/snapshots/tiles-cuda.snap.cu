// A tile kernel has no CUDA C++ form.
