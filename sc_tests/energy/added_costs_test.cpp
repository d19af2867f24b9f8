#include "heddle/platforms/machine/energy/added_costs.h"

#include <gtest/gtest.h>

#include <systemc>

#include "heddle/models/base/component.h"
#include "heddle/platforms/tools/testing/isolated.h"

namespace heddle {
namespace {

class PlainPart : public Component {
public:
    explicit PlainPart(const sc_core::sc_module_name& name) : Component(name, "part") {}
};

class PricedPart final : public PlainPart, public Priced {
public:
    PricedPart(const sc_core::sc_module_name& name, double area) : PlainPart(name), area_(area) {}

    void declare_costs(Costs& costs) const override { costs.area(area_); }

private:
    double area_;
};

/// Priced, but no Component, so it has no kind to stand under.
class Casing final : public sc_core::sc_module, public Priced {
public:
    explicit Casing(const sc_core::sc_module_name& name) : sc_module(name) {}

    void declare_costs(Costs& costs) const override { costs.area(1000); }

private:
    PlainPart before_{"before"};
    PricedPart first_{"first", 1};
    PlainPart between_{"between"};
    PricedPart second_{"second", 2};
};

// The search remembers the types that it has failed to cast.
HEDDLE_TEST(AddedCosts, EveryPricedPartCountsWhateverWasPassedOverBeforeIt) {
    const Casing one("one"), other("other");
    for (const Casing* casing : {&one, &other, &one}) {
        const AddedCosts added = added_costs_of(*casing);
        ASSERT_EQ(added.size(), 1U);
        EXPECT_EQ(added.at("part").area_mm2, 1 + 2);
    }
}

}  // namespace
}  // namespace heddle
