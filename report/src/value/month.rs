//! The words in a date.

use std::sync::LazyLock;

use hashbrown::HashMap;

/// English, German, French, Spanish, Italian, Portuguese, Dutch, the Scandinavian languages, Polish, Czech, Turkish
/// and Russian. Three letters of a name suffice.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio janeiro januari jänner styczeń stycznia leden ledna ocak январь января",
    "february februar février febrero febbraio fevereiro februari luty lutego únor února şubat февраль февраля",
    "march märz mrz mars marzo março maart mrt marts marzec marca březen března mart марта",
    "april avril abril aprile kwiecień kwietnia duben dubna nisan апрель апреля",
    "may mai mayo maggio maio mei maj maja květen května mayıs май мая",
    "june juni juin junio giugno junho czerwiec czerwca červen června haziran июнь июня",
    "july juli juillet julio luglio julho lipiec lipca červenec července temmuz июль июля",
    "august août agosto augustus augusti sierpień sierpnia srpen srpna ağustos августа",
    "september septembre septiembre settembre setembro wrzesień września září eylül сентябрь сентября",
    "october oktober octobre octubre ottobre outubro październik października říjen října ekim октябрь октября",
    "november novembre noviembre novembro listopada listopadu kasım ноябрь ноября",
    "december dezember décembre diciembre dicembre dezembro desember grudzień grudnia prosinec prosince aralık \
     декабрь декабря",
];
const FILLERS: &str = "monday tuesday wednesday thursday friday saturday sunday de of";
/// Starts of names that are far likelier to be something else.
const NOT_NAMES: [&str; 3] = ["pro", "list", "led"];

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    /// 1 to 12.
    Month(u32),
    /// A day of the week, or the `of` in `25th of March`.
    Filler,
}

fn names() -> impl Iterator<Item = (&'static str, Name)> {
    let lists = MONTHS.into_iter().zip((1..).map(Name::Month)).chain([(FILLERS, Name::Filler)]);
    lists.flat_map(|(words, name)| words.split(' ').map(move |word| (word, name)))
}

pub fn name(word: &[u8]) -> Option<Name> {
    /// `None` for a start that two months share.
    static INDEX: LazyLock<HashMap<&[u8], Option<Name>>> = LazyLock::new(|| {
        let mut index = HashMap::new();
        for (word, name) in names() {
            for (end, _) in word.char_indices().skip(3) {
                let known = index.entry(&word.as_bytes()[..end]).or_insert(Some(name));
                *known = known.filter(|&known| known == name);
            }
        }
        index.extend(names().map(|(word, name)| (word.as_bytes(), Some(name))));
        index.extend(NOT_NAMES.map(|word| (word.as_bytes(), None)));
        index
    });
    if !word.is_ascii() {
        return *INDEX.get(str::from_utf8(word).ok()?.to_lowercase().as_bytes())?;
    }
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    *INDEX.get(&*lower)?
}

/// A quick test that spares most words the parser. `cell` has more than four bytes.
#[inline]
pub fn may_start_with_name(cell: &[u8]) -> bool {
    /// For the first three letters of a name, and for the second to fourth: by two letters, a bit for each third.
    static LETTERS: LazyLock<[[u32; 1024]; 2]> = LazyLock::new(|| {
        let mut letters = [[0; 1024]; 2];
        for (word, _) in names() {
            for (table, three) in letters.iter_mut().zip(word.as_bytes().windows(3)) {
                table[first_two(three)] |= 1 << (three[2] & 31);
            }
        }
        letters
    });
    fn first_two(word: &[u8]) -> usize {
        (word[0] as usize & 31) << 5 | word[1] as usize & 31
    }
    let letters = &*LETTERS;
    let fits = |at: usize| letters[at][first_two(&cell[at..])] >> (cell[at + 2] & 31) & 1 == 1;
    fits(0) && (!cell[3].is_ascii_alphabetic() || fits(1)) && cell.iter().any(u8::is_ascii_digit)
}
