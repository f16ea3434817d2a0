// All of trine.
#pragma once

#include "trine/creation.hpp"
#include "trine/device.hpp"
#include "trine/dtype.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/indexing.hpp"
#include "trine/io.hpp"
#include "trine/operators.hpp"
#include "trine/products.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"
#include "trine/selection.hpp"
#include "trine/shape.hpp"
#include "trine/tensor.hpp"
#include "trine/views.hpp"
