bagwise(1)

# NAME

bagwise - learn to label text from examples, with a confidence and the reasons

# SYNOPSIS

*bagwise train* _INPUT_... *-o* _MODEL_++
*bagwise predict* _MODEL_ [_INPUT_...]++
*bagwise* _COMMAND_ *--help*++
*bagwise --version*

# DESCRIPTION

*bagwise* is a Naive Bayes text classifier. It learns from labelled documents in
one pass, and its models can go on learning, forget documents exactly, and be
added together.

Results go to standard output. Summaries, progress and errors go to standard
error. Long options cannot be abbreviated.

An _INPUT_ is a table (CSV, TSV, xlsx, JSON, fastText), a document, mail, a
folder with one subfolder per label, an archive of such a folder, or *-* for
standard input. Where _INPUT_ is optional, the default is standard input with
one document per line.

# COMMANDS

*train* _INPUT_... *-o* _MODEL_
	Learn a model. Says what it read, and how well it expects to do.

*predict* _MODEL_ [_INPUT_...]
	Print a label, a tab and a confidence for each document, in input order.
	For files and messages, a third column gives the source.

*explain* _MODEL_ [_INPUT_...]
	Show the terms and the arithmetic behind each label.

*test* _MODEL_ _INPUT_...
	Score a model on labelled documents.

*cv* _INPUT_...
	Cross-validate, with stratified, repeatable folds. Prints what *test* prints.

*audit* _INPUT_...
	Rank the training documents whose labels look wrong.

*inspect* _MODEL_
	Show a model's settings, its classes and their most telling terms.

*vectorize* _INPUT_...
	Show the frequency, TF, IDF and TF-IDF tables.

*learn* _MODEL_ _INPUT_...
	Add documents in place.

*forget* _MODEL_ _INPUT_...
	Take documents out in place. Each must have been learnt with that label.

*merge* _MODEL_... *-o* _MODEL_
	Add up models that were trained with the same settings.

*export* _MODEL_ *-o* _SMALL_
	Write a small copy that can only predict, for shipping.

*report* _MODEL_ _INPUT_... *-o* _FILE.html_
	Write *test*, *inspect* and *explain* as one self-contained page.

# OPTIONS

*bagwise* _COMMAND_ *--help* lists those that a command takes.

*-o*, *--output* _FILE_
	Where to write. A file of another kind is never overwritten.

*--text* _TEXT_
	One document, in place of any _INPUT_.

*--top* _K_|*all*
	How many labels (*predict*, 1), classes (*explain*, 3), documents (*audit*,
	20) or terms (*inspect*, 8) to show.

*--terms* _N_|*all*
	How many terms *explain* lists (20). It sums the rest.

*--min-confidence* _P_
	Leave the label empty below _P_, and whenever no term is known.

*--precision* _P_
	The same, from the confidence at which an *auto* model expects the share _P_
	of its answers to be right.

*--annotate*
	Write each record back with *predicted* and *confidence* added, or each
	message with an *X-Bagwise* header.

*--folds* _N_
	How many folds *cv* uses (10), as does *audit* with a textbook method.

*--by-term*
	Make *vectorize* show only each term's count, documents and IDF.

*--no-text*
	Make *report* quote no documents.

*--json*
	Print one JSON object per line.

*--threads* _N_
	Use up to _N_ threads (all usable cores). This never changes a result.

*-q*, *--quiet*
	Print no summary or progress, only errors.

*-h*, *--help*
	Show a command's options, with examples.

## Input

*--format* *csv*|*tsv*|*jsonl*|*xlsx*|*fasttext*|*lines*|*document*|*mail*|*mbox*
	Read as this, whatever the file's name and content.

*--text-column* _A_,_B_, *--label-column* _C_
	Columns, by name or by number from 1. The model remembers the names.

*--header*, *--no-header*, *--delimiter* _CHAR_, *--encoding* _NAME_, *--sheet* _NAME_
	Settle what a file leaves open.

*--split* *sentences*|*paragraphs*
	Treat each part of a document as a document.

*--label-separator* _TEXT_
	Split each label at this text, such as a comma, into several.

*--label* _NAME_
	Give every document this label.

## Model

These are for *train*, *cv* and *audit*. Those from *--keep-label-case* on are
also for *vectorize*.

*--method* *auto*|*multinomial*|*complement*|*bernoulli*
	*auto*, the default, is a tuned and calibrated blend. The others are the
	textbook methods.

*--weight* *count*|*binary*|*tfidf*, *--alpha* _A_
	A term's value (*count*) and the smoothing (1), for the textbook methods.
	For *vectorize*, *--weight* picks what is shown, and may also be *tf*.

*--unseen* *ignore*|*smooth*
	What *multinomial* does with a word outside its vocabulary (*ignore*).

*--prior* *data*|*uniform*
	Whether larger classes are likelier (*data*).

*--no-forget*
	Make *train* leave out what *forget* needs: 8 bytes a document.

*--keep-label-case*
	Keep labels that differ only in case apart.

*--ngrams* _N_
	Use runs of up to _N_ tokens as terms (1; *auto* picks its own).

*--tokens* *words*|*whitespace*, *--keep-case*
	How to split text (*words*), and whether case matters.

*--stop-words* *english*|_FILE_, *--stem* _LANGUAGE_
	Leave words out, and cut the rest to their stems.

*--vocabulary* _FILE_, *--min-df* _N_, *--max-df* _SHARE_, *--max-terms* _N_
	Restrict the terms that are scored. *export* takes *--min-df* (3) and
	*--max-terms*.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, there is no colour even on a terminal.

*BAGWISE_KERNEL*
	Picks the tokeniser's kernel: *avx512*, *avx2*, *neon* or *portable*. All
	give the same results.

# FILES

A model is as private as its training data, since passages can be rebuilt from
it. New models and reports are readable by their owner alone. A change is all or
nothing and keeps the file's permissions, and simultaneous changes take turns.

# EXIT STATUS

0 when done, 1 on failure, and 2 for wrong usage.

# EXAMPLES

Route the tickets that it is sure of, and leave the rest to a person:

```
bagwise train tickets.csv -o tickets.bw
bagwise predict tickets.bw new.csv --annotate --precision 0.95 > routed.csv
```

Filter a message, then correct a mistake:

```
bagwise predict spam.bw --format mail --annotate < message.eml
bagwise learn spam.bw --label spam message.eml
```
