// Replacing built-in routines, and adding kinds of device. See docs/extending.md. trine.hpp leaves
// this out.
#pragma once

#include "trine/extension/backend.hpp"
#include "trine/extension/routines.hpp"
