use serde_json::{Value, json};

use crate::{Context, Job, JobError};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordCount {
    text: String,
}

impl Job for WordCount {
    const KIND: &str = "word-count";

    fn validate(&self) -> Result<(), String> {
        if self.text.trim().is_empty() { Err("There is no text to count.".into()) } else { Ok(()) }
    }

    async fn run(self, context: &Context) -> Result<Value, JobError> {
        let words: Vec<&str> = self.text.split_whitespace().collect();
        context.save("words.txt", words.join("\n").into_bytes()).await?;
        Ok(json!({ "words": words.len(), "files": ["words.txt"] }))
    }
}

#[tokio::test]
async fn counts_words_between_any_white_space() {
    let (context, _folder) = Context::for_test();
    let job = WordCount { text: "web,  queue\nand worker".into() };
    assert_eq!(job.run(&context).await.unwrap()["words"], 4);
}
