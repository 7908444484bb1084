#[test]
fn the_store_keeps_the_contract() {
    let status = std::process::Command::new("make").arg("check").status();
    assert!(status.unwrap().success());
}
