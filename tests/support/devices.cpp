#include "support/devices.hpp"

#include <cstdlib>
#include <sstream>

namespace trine::test {

std::vector<Device> devices_under_test() {
  const char* names = std::getenv("TRINE_TEST_DEVICES");
  if (names == nullptr || *names == '\0') return devices();
  std::vector<Device> chosen;
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ',');) chosen.emplace_back(name);
  return chosen;
}

std::string device_label(const testing::TestParamInfo<Device>& info) {
  return std::string(info.param.kind()) + "_" + std::to_string(info.param.index());
}

std::vector<DType> DeviceTest::dtypes() {
  std::vector<DType> held;
  for (const DType dtype : all_dtypes) {
    if (supports(device(), dtype)) held.push_back(dtype);
  }
  return held;
}

}  // namespace trine::test
