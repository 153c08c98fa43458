/** A class or a regression target. The labels of one data set are all of one type. */
type Label = number | string | boolean;

/** What kind of thing went wrong. These names are stable; later releases may add to them. */
type ErrorCode = 'INVALID_OPTION' | 'INVALID_DATA' | 'PARSE_ERROR' | 'SHAPE_MISMATCH' | 'TYPE_MISMATCH' | 'OUT_OF_RANGE' | 'LIMIT_EXCEEDED' | 'OUT_OF_MEMORY' | 'UNSUPPORTED' | 'DIVERGED' | 'INVALID_MODEL' | 'BUSY' | 'ABORTED' | 'IO_ERROR' | 'DISPOSED' | 'NOT_INITIALIZED' | 'ENGINE_FAILED';
/** Every error that the package raises. */
declare class SymSgdError extends Error {
    name: string;
    readonly code: ErrorCode;
    /** The line of the file that is at fault, counted from 1. */
    readonly line?: number;
    constructor(code: ErrorCode, message: string, details?: {
        line?: number;
        cause?: unknown;
    });
}

/** The `Fields` of a `Result`, no longer optional, if the options `O` have the `Option`. */
type Asked<O, Option, Result, Fields extends keyof Result> = O extends Option ? Required<Pick<Result, Fields>> : unknown;
/** Options of an inferred type, in which a misspelt name is still an error. */
type Only<O, Known> = O & Record<Exclude<keyof O, keyof Known>, never>;

interface PredictOptions {
    /** Adds `top`: this many classes, best first. */
    top?: number;
    /** Adds `baseline` and this many `reasons`. With `Infinity` they sum to `score`. */
    explain?: number;
    /** Makes a missing key or an unseen category an error. */
    strict?: boolean;
}
interface Prediction<L = Label> {
    /** `null` where a model from `withThreshold({ keep })` is not sure enough to answer. */
    label: L;
    /** With two classes, positive means the second. With more, it is the chosen class's score. */
    score: number;
    /** In the order of `model.classes`, for logistic loss. */
    probabilities?: number[];
    /** For several labels a row: all that apply. `label` is then the likeliest. */
    labels?: Label[];
    /** After `withIntervals`, for a regression: the ends of the interval. */
    low?: number;
    high?: number;
    /** After `withIntervals`: the classes that the row may have, the likeliest first. */
    set?: Label[];
    /** `probability` is for logistic loss. */
    top?: {
        label: Label;
        score: number;
        probability?: number;
    }[];
    /** The average score of the training rows, from which `reasons` are measured. */
    baseline?: number;
    /** What each word, column or cross adds to `score`, the largest in magnitude first. */
    reasons?: {
        name: string;
        contribution: number;
    }[];
}
/** The fields that are sure to be in a prediction made with the options `O`. */
type AskedDetail<O> = Asked<O, {
    top: number;
}, Prediction, 'top'> & Asked<O, {
    explain: number;
}, Prediction, 'baseline' | 'reasons'>;

/** A saved model that predicts in plain JavaScript. */
declare class Model {
    #private;
    /** The user's own labels, sorted; none for regression. Of two, the second is positive. */
    readonly classes: readonly Label[];
    private constructor();
    /** Reads what `toBytes` of the full package gave. The bytes are not kept. */
    static fromBytes(bytes: Uint8Array | ArrayBuffer): Model;
    /** For a row of numbers, dense or `{ indices, values }`, a text or a record: whichever the model was trained on. */
    predictOne<O extends PredictOptions = PredictOptions>(row: string | object, options?: Only<O, PredictOptions>): Prediction & AskedDetail<O>;
}

export { Model, SymSgdError };
export type { ErrorCode, Label, PredictOptions, Prediction };
