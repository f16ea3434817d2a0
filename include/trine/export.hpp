// The mark of the public API.
#pragma once

/// Marks a name that the shared library exports.
#define TRINE_API __attribute__((visibility("default")))
