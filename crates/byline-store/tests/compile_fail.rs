//! What must not compile. Each case's expected error is beside it.

#[test]
fn forgetting_or_forging_the_check_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
