//! Every route, for every role.

use std::collections::BTreeSet;

use super::*;

/// Who may use a route: `-` anyone, `s` the submitter of the job, `t` another submitter, `v` a viewer, `o` an operator.
const ROUTES: &[(&str, &str)] = &[
    ("GET /healthz", "-"),
    ("GET /readyz", "-"),
    ("GET /assets/{name}", "-"),
    ("GET /sign-in", "-"),
    ("POST /sign-in", "-"),
    ("GET /sign-in/oidc", "-"),
    ("GET /sign-in/callback", "-"),
    ("GET /openapi.json", "stvo"),
    ("GET /", "stvo"),
    ("GET /jobs", "stvo"),
    ("GET /api/jobs", "stvo"),
    ("GET /jobs/{id}", "svo"),
    ("GET /jobs/{id}/files/{name}", "svo"),
    ("GET /api/jobs/{id}", "svo"),
    ("GET /api/jobs/{id}/result", "svo"),
    ("GET /api/jobs/{id}/files/{name}", "svo"),
    ("GET /api/jobs/{id}/message", "svo"),
    ("GET /api/jobs/{id}/actions", "svo"),
    ("GET /dashboard", "vo"),
    ("GET /poison", "vo"),
    ("GET /workers", "vo"),
    ("GET /queues", "vo"),
    ("GET /api/stats", "vo"),
    ("GET /api/activity", "vo"),
    ("GET /api/actions", "vo"),
    ("GET /api/workers", "vo"),
    ("GET /api/queues", "vo"),
    ("GET /api/poison", "vo"),
    ("POST /probes", "sto"),
    ("POST /api/jobs", "sto"),
    ("POST /api/uploads/{kind}", "sto"),
    ("GET /schedules", "vo"),
    ("GET /api/schedules", "vo"),
    ("POST /schedules/{name}/run", "o"),
    ("POST /api/schedules/{name}/run", "o"),
    ("POST /api/queues/{name}/pause", "o"),
    ("POST /api/queues/{name}/resume", "o"),
    ("POST /api/tokens", "o"),
    ("GET /api/tokens", "o"),
    ("DELETE /api/tokens/{name}", "o"),
    ("POST /jobs", "o"),
    ("POST /jobs/{id}", "o"),
    ("POST /poison", "o"),
    ("GET /confirm/{id}", "o"),
    ("POST /confirm/{id}", "o"),
    ("POST /poison/sync", "o"),
    ("POST /workers/pause", "o"),
    ("POST /workers/resume", "o"),
    ("POST /api/actions", "o"),
    ("POST /api/jobs/{id}/cancel", "o"),
    ("POST /api/jobs/{id}/replay", "o"),
    ("POST /api/jobs/{id}/discard", "o"),
    ("POST /api/poison/sync", "o"),
    ("POST /api/workers/pause", "o"),
    ("POST /api/workers/resume", "o"),
    // These end the job and the sessions, so they come last.
    ("DELETE /api/jobs/{id}", "o"),
    ("POST /sign-out", "-"),
];

const CONFIG: &str = "kinds.probe.submit = 'submitter'\nschedules.default = { kind = 'probe', cron = '@yearly' }";

fn routes() -> Vec<(&'static str, &'static str)> {
    let mut routes = Vec::new();
    routes.extend(report::ROUTES);
    routes.extend(ROUTES);
    routes
}

fn request(app: &App, route: &str, id: &str) -> RequestBuilder {
    let (method, path) = route.split_once(' ').unwrap();
    let name = if path.starts_with("/assets") {
        "app.css"
    } else if path.contains("/files/") {
        "size.txt"
    } else {
        "default"
    };
    let path = path.replace("{id}", id).replace("{name}", name).replace("{kind}", "probe");
    let request = app.http.request(method.parse().unwrap(), app.url(&path));
    match route {
        _ if path.ends_with("/reports") || path.contains("/uploads/") => request.multipart(form(TABLE)),
        "POST /api/jobs" => request.json(&probe()),
        "POST /api/actions" => request.json(&json!({ "action": "replay", "jobs": { "ids": [id] } })),
        "POST /api/tokens" => request.json(&json!({ "name": "default", "role": "viewer" })),
        "POST /sign-in" => request.form(&[("token", reportq_testkit::TOKEN)]),
        "POST /probes" => request.form(&[("probe", "flaky"), ("count", "1")]),
        "POST /jobs" | "POST /jobs/{id}" | "POST /poison" => request.form(&[("action", "replay"), ("job", id)]),
        _ if method == "POST" => request.form(&[("group_by", "")]),
        _ => request,
    }
}

#[tokio::test]
async fn the_table_holds_every_route() {
    let app = App::embedded().await;
    let _web = app.web().await;
    // A router lists its paths only in its debug text, and a path its methods only in `Allow`.
    let router = format!("{:?}", reportq::standard().routes());
    let mut served = BTreeSet::new();
    for path in router.split('"').filter(|text| text.starts_with('/') && !text.contains("__private")) {
        let response = expect(app.request(Method::OPTIONS, &path.replace(['{', '}'], "")), 405).await;
        let methods = header(&response, "allow").split(',').filter(|method| *method != "HEAD");
        served.extend(methods.map(|method| format!("{method} {path}")));
    }
    let listed: BTreeSet<_> = routes().iter().map(|(route, _)| route.to_string()).collect();
    assert_eq!(served.symmetric_difference(&listed).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[tokio::test]
async fn each_role_gets_its_routes_and_no_other() {
    let mut app = App::embedded().await;
    app.configure(CONFIG);
    let Some(_provider) = provider::start(&mut app).await else { return };
    let _running = (app.web().await, app.worker());
    let mut callers = vec![('?', String::new())];
    for (letter, login) in
        [('?', "nel"), ('s', "sam submitter"), ('t', "tom submitter"), ('v', "val viewer"), ('o', "oz operator")]
    {
        callers.push((letter, provider::session(&app, login).await));
    }
    let id = accepted(request(&app, "POST /api/uploads/{kind}", "").header("cookie", &callers[2].1)).await;
    app.job_in(&id, "succeeded").await;

    let mut wrong = Vec::new();
    for (route, allowed) in &routes() {
        // A page streams itself to a client that asks for events.
        let accepts = if route.starts_with("GET") { &["*/*", "text/event-stream"][..] } else { &["*/*"] };
        for (accept, (letter, cookie)) in
            accepts.iter().flat_map(|accept| callers.iter().map(move |caller| (accept, caller)))
        {
            let response = request(&app, route, &id).header("cookie", cookie).header("accept", *accept).send();
            let response = response.await.unwrap();
            let status = response.status().as_u16();
            let sent_away = header(&response, "location").starts_with("/sign-in?next=");
            let right = match letter {
                _ if *route == "GET /sign-in/callback" => status == 400,
                // A job's id is no confirmation's.
                'o' if route.contains("/confirm/") => status == 404,
                // The job has succeeded, so most actions on it are in the wrong state.
                _ if *allowed == "-" || allowed.contains(*letter) => !sent_away && (status < 400 || status == 409),
                '?' => status == 401 || sent_away,
                't' if allowed.contains('s') => status == 404,
                _ => status == 403,
            };
            if !right {
                wrong.push(format!("{route} gave {status} to {letter}, who accepts {accept}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn a_submitter_reaches_nothing_of_another() {
    let mut app = App::embedded().await;
    app.configure(CONFIG);
    let Some(_provider) = provider::start(&mut app).await else { return };
    let _web = app.web().await;
    let (sam, tom) = (provider::session(&app, "sam submitter").await, provider::session(&app, "tom submitter").await);
    let keyed =
        |cookie| request(&app, "POST /api/uploads/{kind}", "").header("cookie", cookie).header("Idempotency-Key", "1");
    let (sams, toms) = (accepted(keyed(&sam)).await, accepted(keyed(&tom)).await);
    assert_ne!(sams, toms);

    for (path, accept) in
        [("/api/jobs", "*/*"), ("/jobs", "*/*"), ("/jobs?brief", "text/event-stream"), ("/api/jobs?q=sales", "*/*")]
    {
        let list = expect(app.http.get(app.url(path)).header("cookie", &tom).header("accept", accept), 200).await;
        let list = list.text().await.unwrap();
        assert!(list.contains(&toms) && !list.contains(&sams), "{path}");
    }
    let input = app.get(&format!("/api/jobs/{sams}")).await["params"]["input"].as_str().unwrap().to_owned();
    let reading = |cookie: &str, input| {
        let job = json!({ "kind": "probe", "params": { "input": input } });
        app.http.post(app.url("/api/jobs")).header("cookie", cookie).json(&job)
    };
    refused(reading(&tom, input.clone()), 403, "you uploaded").await;
    refused(reading(&tom, format!("{input}/")), 403, "you uploaded").await;
    let val = provider::session(&app, "val viewer submitter").await;
    refused(reading(&val, input.clone()), 403, "you uploaded").await;
    accepted(reading(&sam, input)).await;
}
