import { Button, type ButtonProps, FileButton, type FileButtonProps } from "@mantine/core";
import { Upload } from "lucide-react";

type Props = ButtonProps & Pick<FileButtonProps, "onChange" | "resetRef">;

export const UploadButton = ({ onChange, resetRef, ...button }: Props) => (
  <FileButton onChange={onChange} resetRef={resetRef}>
    {(props) => <Button {...props} variant="default" leftSection={<Upload size={15} />} {...button} />}
  </FileButton>
);
