//! `/openapi.json` against the API that it describes.

use reportq_testkit::{Stack, TOKEN, on_every_stack, tools};

use super::*;

on_every_stack!(schemathesis_finds_no_failure);

async fn schemathesis_finds_no_failure(stack: Stack) {
    let Some(mut python) = tools::python_with("schemathesis==4.32.5") else { return };
    let Some(app) = App::new(stack).await else { return };
    let _running = (app.web().await, app.worker());
    app.measured(&app.upload().await).await;
    app.job_in(&app.probe(json!({ "input": "absent" })).await, "failed").await;
    // No invented address may become one that ReportQ could call.
    let mut document = app.get("/openapi.json").await;
    document["components"]["schemas"]["NewToken"]["properties"].as_object_mut().unwrap().remove("webhook").unwrap();
    // An invented wait may last minutes, and has tests of its own.
    for path in ["/api/jobs/{id}", "/api/jobs/{id}/result"] {
        let parameters = document["paths"][path]["get"]["parameters"].as_array_mut().unwrap();
        parameters.retain(|parameter| parameter["name"] != "wait");
    }
    std::fs::write(app.home.path().join("openapi.json"), document.to_string()).unwrap();
    python.args(["-m", "schemathesis.cli", "run", "openapi.json", "--url", &app.url(""), "--checks=all", "--seed=1"]);
    python.args(["--max-examples=10", "--header", &format!("Authorization: Bearer {TOKEN}")]);
    let output = python.current_dir(&app.home).env("PYTHONUTF8", "1").output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report.contains("passed"), "{report}");
}
