// Types that the modules share. Only the type checker reads this file.

/** Any element. It has these properties only if it is of the right kind, such as an input. */
type PageElement = Element &
  Partial<
    Pick<HTMLElement, "dataset" | "innerText" | "isContentEditable" | "offsetParent" | "style"> &
      Pick<HTMLElement, "blur" | "focus" | "offsetHeight" | "offsetWidth" | "tabIndex"> &
      Pick<HTMLInputElement, "alt" | "checked" | "files" | "indeterminate" | "labels" | "list"> &
      Pick<HTMLInputElement, "multiple" | "name" | "readOnly" | "required" | "select"> &
      Pick<HTMLInputElement, "step" | "stepDown" | "stepUp" | "validationMessage"> &
      Pick<HTMLImageElement, "currentSrc" | "src" | "useMap"> &
      Pick<HTMLSelectElement, "options" | "selectedOptions"> &
      Pick<HTMLOptionElement, "selected"> &
      Pick<HTMLTableCellElement, "colSpan" | "rowSpan"> &
      Pick<HTMLAreaElement, "coords" | "shape"> &
      Pick<HTMLIFrameElement, "contentWindow"> &
      Pick<HTMLObjectElement, "data"> &
      Pick<HTMLLabelElement, "control"> &
      Pick<HTMLDetailsElement, "open"> &
      Pick<HTMLProgressElement, "position">
  > & { type?: any; value?: any; max?: any; width?: any; href?: any; editContext?: unknown };

/** The id of a document, and the id of an element in it. */
type Address = [documentId: string, elementId: number];

type Point = [x: number, y: number];

/** Distances from a top left corner, each in pixels or as a percentage, such as "50%". */
type Offsets = [across: string, down: string];

/** A node of the outline. `Node` in dom/outline.py describes the fields. */
interface OutlineNode {
  kind: string;
  children?: OutlineChild[];
  name?: string;
  url?: string;
  id?: number;
  role?: string;
  states?: string[];
  value?: string;
  hint?: string;
  placeholder?: string;
  problem?: string;
  options?: string[];
  box?: number[];
  level?: number;
  span?: number[];
  reused?: boolean;
}

type OutlineChild = string | OutlineNode;

/** A horizontal range of the viewport, in CSS pixels. */
interface Band {
  left: number;
  right: number;
}

/** Whether an element can be seen, and where its children can be. */
interface Visibility {
  hidden: boolean;
  /** It is fully transparent, so all of its descendants are too. */
  transparent?: boolean;
  /** Where children in the normal flow can be seen. */
  flowBand: Band;
  /** Where absolutely positioned children can be seen. Only a positioned ancestor clips them. */
  absoluteBand: Band;
}

/** What an element passes on to its children while the page is captured. */
interface Inherited {
  depth: number;
  visibility: Visibility;
  /** Its CSS `visibility` is `visible`. */
  visible?: boolean;
  struck?: boolean;
  inControl?: boolean;
  /** Its text is left out, because it is a label whose words become a field's name. */
  skipText?: boolean;
  /** The control that it is in has a role, as a link or a button has. */
  inRealControl?: boolean;
  /** It has `aria-hidden`, so not even a screen reader tells of it. */
  unspoken?: boolean;
  /** It is in a list of which a note already says that only a part is drawn. */
  inPartial?: boolean;
  inBlock?: boolean;
  cursor?: string;
  hasPointer?: boolean;
  whiteSpace?: string;
}
