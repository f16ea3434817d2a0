// The example's back end, which sees the public headers alone.
#include "../../../examples/host_backend/host_driver.cpp"  // NOLINT(bugprone-suspicious-include)
